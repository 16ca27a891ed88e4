"""The packages that a lockfile pins, whichever tool wrote it."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple


class Package(NamedTuple):
    name: str
    version: str
    source: str = ""
    """Its address; empty where the file leaves that to the tool's own settings."""
    hashes: tuple[str, ...] = ()
    scripts: bool = False
    """It runs a program when it is installed."""

    def __str__(self) -> str:
        return f"{self.name} {self.version}".strip()


def packages(name: str, content: bytes) -> set[Package]:
    """Those that come from outside the repository. ValueError if the file cannot be read."""
    if name not in _READERS:
        raise ValueError("Covey does not read this format")
    try:
        found = set(_READERS[name](content.decode("utf-8-sig")))
    except (ValueError, AttributeError, TypeError, LookupError, RecursionError):
        raise ValueError("it is malformed") from None
    return {each for each in found if not each.source.startswith(("file:", "link:", "workspace:"))}


def _package(
    name: object, version: object, source: object, *hashes: object, scripts: object = False
) -> Package:
    found = tuple(sorted(str(each) for each in hashes if each))
    return Package(str(name), str(version or ""), str(source or ""), found, bool(scripts))


def _npm(text: str) -> Iterator[Package]:
    lock = json.loads(text)
    entries = lock["packages"].items() if "packages" in lock else _nested(lock)
    for path, each in entries:
        if "node_modules/" in path and not any(map(each.get, ("link", "inBundle", "bundled"))):
            yield _package(
                path.rpartition("node_modules/")[2],
                *map(each.get, ("version", "resolved", "integrity")),
                scripts=each.get("hasInstallScript"),
            )


def _nested(entry: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, each in entry.get("dependencies", {}).items():
        yield f"node_modules/{name}", each
        yield from _nested(each)


def _yarn(text: str) -> Iterator[Package]:
    for block in re.split(r"\n(?=\S)", text):
        name = re.match(r'"?(@?[^@\s"]+)@', block)
        fields = dict(re.findall(r'^  (\w+):? "?([^"\r\n]*)', block, re.M))
        if name and fields.get("linkType") != "soft":
            protocol = fields.get("resolution", "").removeprefix(f"{name[1]}@")
            source = fields.get("resolved") or (protocol if "://" in protocol else "")
            hashes = map(fields.get, ("integrity", "checksum"))
            yield _package(name[1], fields.get("version"), source, *hashes)


def _pnpm(text: str) -> Iterator[Package]:
    import yaml

    try:
        locks = list(yaml.safe_load_all(text))
    except yaml.YAMLError as error:
        raise ValueError from error
    for key, each in (pair for lock in locks for pair in lock.get("packages", {}).items()):
        name, _, version = key.lstrip("/").partition("(")[0].rpartition("@")
        found = each.get("resolution", {})
        if "directory" not in found:
            source = found.get("tarball") or (found.get("repo") and f"git+{found['repo']}")
            scripts = each.get("requiresBuild")
            yield _package(name or key, version, source, found.get("integrity"), scripts=scripts)


def _python(text: str) -> Iterator[Package]:
    """uv's, Poetry's and PDM's."""
    for each in tomllib.loads(text).get("package", []):
        origin = each.get("source", {})
        if {"editable", "virtual", "directory"} & {*origin, origin.get("type")}:
            continue
        git = (
            origin.get("git") or each.get("git") or (origin.get("type") == "git" and origin["url"])
        )
        files = [*each.get("wheels", []), *each.get("files", []), each.get("sdist", {})]
        # Each file has an address of its own, which need not be at the index.
        hosts = {"/".join(file["url"].split("/")[:3]) for file in files if "url" in file}
        source = f"git+{git}" if git else origin.get("registry") or origin.get("url")
        hashes = [file.get("hash") for file in files]
        for address in {source, *hosts}:
            yield _package(each["name"], each.get("version"), address, *hashes)


def _pipenv(text: str) -> Iterator[Package]:
    lock = json.loads(text)
    indexes = {each["name"]: each["url"] for each in lock.get("_meta", {}).get("sources", [])}
    for name, each in (pair for key in lock if key != "_meta" for pair in lock[key].items()):
        source = f"git+{each['git']}" if "git" in each else each.get("file")
        source = source or indexes.get(each.get("index"))
        if "path" not in each:
            yield _package(
                name, each.get("version", "").lstrip("="), source, *each.get("hashes", [])
            )


def _requirements(text: str) -> Iterator[Package]:
    for line in re.sub(r"\\\r?\n", " ", text).splitlines():
        line = re.sub(r"(^|\s)#.*", "", line).strip()
        address = re.search(r"[\w+]+://\S+", line)
        if address or re.match(r"\w", line):
            name, version = re.split(r"[\s=<>!~;@]", line)[0], re.search(r"==\s*([^\s;]+)", line)
            hashes = re.findall(r"--hash[= ](\S+)", line)
            yield _package(name, version and version[1], address and address[0], *hashes)


def _cargo(text: str) -> Iterator[Package]:
    for each in tomllib.loads(text).get("package", []):
        if "source" in each:
            source = re.sub(r"\A(registry|sparse)\+", "", each["source"])
            yield _package(each["name"], each["version"], source, each.get("checksum"))


def _go(text: str) -> Iterator[Package]:
    for name, version, checksum in map(str.split, filter(str.strip, text.splitlines())):
        if not version.endswith("/go.mod"):
            yield _package(name, version, "", checksum)


def _composer(text: str) -> Iterator[Package]:
    lock = json.loads(text)
    for each in (*lock.get("packages", []), *lock.get("packages-dev", [])):
        found = each.get("dist") or each.get("source") or {}
        if found.get("type") != "path":
            plugin = each.get("type") == "composer-plugin"
            about = (each["name"], each.get("version"), found.get("url"), found.get("shasum"))
            yield _package(*about, scripts=plugin)


def _bundler(text: str) -> Iterator[Package]:
    sums = dict(re.findall(r"^  (\S+ \(\S+\)) (sha\S+)", text, re.M))
    for kind, body in re.findall(r"^(GEM|GIT)\r?\n((?: .*\n)+)", text, re.M):
        source = ("git+" if kind == "GIT" else "") + re.findall(r"remote: (\S+)|$", body)[0]
        for name, version in re.findall(r"^    (\S+) \((\S+)\)", body, re.M):
            yield _package(name, version, source, sums.get(f"{name} ({version})"))


_READERS: dict[str, Callable[[str], Iterator[Package]]] = {
    **dict.fromkeys(("package-lock.json", "npm-shrinkwrap.json"), _npm),
    **dict.fromkeys(("uv.lock", "poetry.lock", "pdm.lock"), _python),
    "yarn.lock": _yarn,
    "pnpm-lock.yaml": _pnpm,
    "Pipfile.lock": _pipenv,
    "requirements.txt": _requirements,
    "Cargo.lock": _cargo,
    "go.sum": _go,
    "composer.lock": _composer,
    "Gemfile.lock": _bundler,
}
