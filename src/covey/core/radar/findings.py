"""What the radar finds, and which changes are worth a trial merge."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from covey.core.text import escaped

MAX_FILE_BYTES = 2 << 20
MAX_NEW_FILES = 2000
_HUNK_LINES, _HUNK_CHARACTERS = 30, 1500
_MARKER = re.compile(r"^(<+|>+) [0-9a-f]{40}", re.MULTILINE)

Kind = Literal["conflict", "shared", "intent", "ownership"]


class Change(NamedTuple):
    """A path's mode and object before and after; empty where it is absent."""

    old: str
    new: str


class Hunk(Struct, frozen=True):
    line: int
    """Where it starts, in the merged file."""
    sides: tuple[str, str]


class Clash(Struct, frozen=True):
    file: str
    acts: tuple[str, str]
    """What each side does, such as "deletes it"."""
    hunks: tuple[Hunk, ...] = ()


class Finding(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Stored, so a new field needs a default."""

    kind: Kind
    between: tuple[str, str]
    """Sorted, with the base last. For "ownership", the task that edits and then the owner."""
    files: tuple[str, ...]
    clashes: tuple[Clash, ...] = ()
    with_base: bool = False
    since: float = 0
    told: tuple[str, ...] = ()
    """The files that the agents have heard about."""
    escalated: bool = False

    @property
    def key(self) -> str:
        return f"{self.kind} {self.between[0]} {self.between[1]}"

    @property
    def tasks(self) -> tuple[str, ...]:
        return self.between[:1] if self.with_base else self.between


def folders_of(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


class Paths:
    def __init__(self, paths: Iterable[str]) -> None:
        self.names = frozenset(paths)
        self.folders = frozenset(folder for path in self.names for folder in folders_of(path))

    def meets(self, path: str) -> bool:
        """Whether it is one of these, holds one, or lies in one."""
        return (
            path in self.names
            or path in self.folders
            or not self.names.isdisjoint(folders_of(path))
        )


class Footprint:
    """What a task would change on the base."""

    def __init__(self, changes: Mapping[str, Change]) -> None:
        self.changes = changes
        self.paths = Paths(changes)
        self.added = Paths(path for path, change in changes.items() if not change.old)
        self.deleted = Paths(path for path, change in changes.items() if not change.new)


def contact(one: Footprint, other: Footprint) -> set[str]:
    """The paths on which the outcome of merging the two depends. With none, it is clean."""
    found = {p for p in one.paths.names & other.paths.names if one.changes[p] != other.changes[p]}
    for mine, theirs in ((one, other), (other, one)):
        found |= mine.paths.names & theirs.paths.folders
        # A deletion beside an addition may be a rename, of a file or of its whole folder.
        if mine.added.names and (
            not mine.deleted.names.isdisjoint(theirs.paths.names)
            or not mine.deleted.folders.isdisjoint(theirs.added.folders)
        ):
            found |= mine.added.names | mine.deleted.names | theirs.added.names
    return found


def read_hunks(merged: str, ours: str, theirs: str) -> tuple[Hunk, ...]:
    """From a file with conflict markers that name these two commits."""
    pattern = rf"^(<+) {ours}[^\n]*\n(.*?)^>+ {theirs}[^\n]*$"
    hunks, line, position = [], 1, 0
    for found in re.finditer(pattern, merged, re.MULTILINE | re.DOTALL):
        line += merged.count("\n", position, found.start())
        body = found[2]
        sides = re.split(rf"^={{{len(found[1])}}}\r?\n", body, maxsplit=1, flags=re.MULTILINE)
        # A side that holds markers itself is in conflict with the base at this place.
        if len(sides) == 2 and not _MARKER.search(body):
            hunks.append(Hunk(line, (excerpt(sides[0]), excerpt(sides[1]))))
        line += sides[0].count("\n") - 1
        position = found.end()
    return tuple(hunks)


def excerpt(text: str) -> str:
    text = text.removesuffix("\n").removesuffix("\r")
    short = "\n".join(text[:_HUNK_CHARACTERS].split("\n")[:_HUNK_LINES])
    return escaped(short) + ("" if short == text else "\n…")


def carried_over(found: Finding, known: Finding | None, now: float) -> Finding:
    if known is None:
        return replace(found, since=now)
    return replace(found, since=known.since, told=known.told, escalated=known.escalated)
