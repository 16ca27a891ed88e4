"""What of the file system a confined program sees."""

import glob
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from covey.core.config.sandbox import GRANTS
from covey.core.config.sandbox import Sandbox as Policy
from covey.core.errors import UsageError
from covey.ports.sandbox import Mount


class View:
    """Mounts at real paths, and the symbolic links by which they were named."""

    def __init__(self) -> None:
        self._mounts: dict[Path, Mount] = {}
        self._links: dict[Path, str] = {}

    def add(self, mount: Mount) -> None:
        self._links |= links_on_the_way(mount.path)
        real = Path(os.path.realpath(mount.path))
        self._mounts[real] = mount._replace(path=real)

    def show(self, paths: Iterable[Path]) -> None:
        """Make them readable, unless a mount has settled that already."""
        for path in paths:
            if os.path.exists(path) and self.access(path.resolve()) in (None, "scratch"):
                self.add(Mount(path, "read"))
            elif os.path.exists(path):
                self._links |= links_on_the_way(path)

    def access(self, path: Path) -> str | None:
        mounts = (self._mounts.get(each) for each in (path, *path.parents))
        return next((mount.access for mount in mounts if mount), None)

    @property
    def mounts(self) -> list[Mount]:
        """Without those that the one above makes needless."""
        return [
            mount
            for path, mount in self._mounts.items()
            if mount.source
            or path == path.parent
            or mount.access not in ("read", "hide")
            or self.access(path.parent) not in _SAME[mount.access]
        ]

    @property
    def links(self) -> dict[Path, str]:
        unseen = (None, "scratch", "hide")
        return {link: to for link, to in self._links.items() if self.access(link) in unseen}


_SAME = {"read": ("read",), "hide": (None, "scratch", "hide")}


def links_on_the_way(path: Path, hops: int = 40) -> dict[Path, str]:
    here = Path("/")
    for index, part in enumerate(path.parts[1:], 2):
        here = here.parent if part == ".." else here / part
        if hops and os.path.islink(here):
            target = os.readlink(here)
            onward = here.parent.joinpath(target, *path.parts[index:])
            return {here: target} | links_on_the_way(onward, hops - 1)
    return {}


def granted(
    policy: Policy, home: Path, secret: Mapping[Path, str], fixed: Mapping[Path, str]
) -> Iterator[Mount]:
    """The user's grants, the reads first. None may open a `secret` or write what is `fixed`."""
    for key in sorted(GRANTS):
        writes, folders = key.startswith("write"), key.endswith("dirs")
        for entry in getattr(policy, key):
            for path in _expanded(entry, home):
                real = Path(os.path.realpath(path))
                for place, what in {**secret, **(fixed if writes else {})}.items():
                    if real.is_relative_to(place) or (writes and place.is_relative_to(real)):
                        raise UsageError(
                            f"the sandbox's {key} holds {entry}, which would open {what}",
                            'the features "ssh" and "ssh-keys" are for that'
                            if real.is_relative_to(home / ".ssh")
                            else "grant something narrower",
                        )
                if writes and folders and not os.path.lexists(path):
                    path.mkdir(0o700, parents=True, exist_ok=True)
                if path.exists() and path.is_dir() == folders:
                    yield Mount(path, "write" if writes else "read")
                elif path.is_file() and not glob.has_magic(entry):
                    raise UsageError(
                        f"the sandbox's {key} holds {entry}, which is a file",
                        f"move it to {key.replace('dirs', 'files')}",
                    )


def _expanded(entry: str, home: Path) -> list[Path]:
    start, rest = (home, entry[2:]) if entry.startswith("~") else (Path("/"), entry.lstrip("/"))
    found = glob.glob(rest, root_dir=start, recursive=True) if glob.has_magic(rest) else [rest]
    return [start / each for each in sorted(found)]
