"""Finding the installs that programs on PATH belong to, wherever they lie."""

import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import covey

_SIGNS_OF_AN_INSTALL = ("lib", "libexec", "pyvenv.cfg", "installs")
# Reached through a launcher, which no link leads on from.
_TOOLCHAINS = (".rustup", ".local/share/uv/python", ".local/lib", ".volta/tools")
_CERTIFICATES = (
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE"),
    *("CURL_CA_BUNDLE", "GIT_SSL_CAINFO"),
)


def own_install() -> list[Path]:
    places = (sys.executable, sys.prefix, sys.base_prefix, os.path.dirname(covey.__file__))
    packages = (each for each in sys.path if each.endswith(("site-packages", "dist-packages")))
    return list(map(Path, [*places, *packages]))


def tools(
    env: Mapping[str, str], home: Path, programs: Sequence[str], skip: Callable[[Path], bool]
) -> Iterator[Path]:
    """`skip` names the places whose links are not followed."""
    yield from (home / name for name in _TOOLCHAINS)
    yield from (Path(env[name]) for name in _CERTIFICATES if os.path.isabs(env.get(name, "")))
    named = [shutil.which(each, path=env.get("PATH")) for each in programs[:1]]
    named += [each for each in programs[1:] if os.path.isfile(each)]
    files = [Path(each) for each in named if each and os.path.isabs(each)]
    # Under WSL, PATH goes on into the Windows drives.
    entries = (e for e in env.get("PATH", "").split(os.pathsep) if re.match("/(?!mnt/[a-z]/)", e))
    folders, seen = list(map(Path, entries)), set[Path]()
    while folders or files:
        if files:
            if not skip(file := files.pop()):
                yield file
                real = file.resolve()
                yield from [p for p in real.parents if p.name == "node_modules"][-1:]
                folders += [real.parent] if real.parent.name == "bin" else []
        elif (folder := folders.pop()) not in seen and not skip(folder):
            if home.is_relative_to(folder):
                continue
            seen.add(folder)
            yield folder
            if _is_an_install(prefix := folder.resolve().parent, home):
                yield prefix
            with suppress(OSError):
                links = [entry for entry in os.scandir(folder) if entry.is_symlink()]
                files += [Path(entry.path) for entry in links if os.path.isfile(entry.path)]


def _is_an_install(prefix: Path, home: Path) -> bool:
    if (home / ".local").is_relative_to(prefix):
        return False
    return any(os.path.exists(prefix / sign) for sign in _SIGNS_OF_AN_INSTALL)
