"""The files, and the parts of files, that a task has said are its own."""

import posixpath
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import NamedTuple

INTENT_SECONDS = 900
_SHARED = "tasks.md"
"""A spec's checklist, which every task ticks."""
_KEYWORD = re.compile(r"^((async|pub|export|def|fn|func|function|class|struct|impl|type)\s+)+")


class Spot(NamedTuple):
    """Lines that were changed."""

    first: int
    last: int
    text: str
    """Those lines, and the heading that they are under."""


class Claim(NamedTuple):
    text: str
    path: str
    lines: tuple[int, int] | None = None
    name: str = ""

    @property
    def whole(self) -> bool:
        return self.lines is None and not self.name

    def covers(self, path: str) -> bool:
        """A folder covers what is in it, and a pattern what it matches."""
        inside = self.path == "." or f"{path}/".startswith(f"{self.path}/")
        return inside or ("*" in self.path and fnmatchcase(path, self.path))

    def meets(self, other: "Claim") -> bool:
        if not (self.covers(other.path) or other.covers(self.path)):
            return False
        if self.lines and other.lines:
            return _cross(self.lines, other.lines)
        if self.name and other.name:  # A class holds its methods.
            mine, theirs = (set(claim.name.split(".")) for claim in (self, other))
            return mine <= theirs or theirs <= mine
        return True

    def holds(self, spots: Iterable[Spot]) -> bool:
        if self.lines:
            return any(_cross(self.lines, (spot.first, spot.last)) for spot in spots)
        name = self.name.rpartition(".")[2]
        return any(name in map(_plain, re.findall(r"\w+", spot.text)) for spot in spots)


def read_claim(text: str, worktree: str | None) -> Claim:
    """`a.py`, `src/`, `a.py:10-40` or `a.py:parse`; from the worktree's root, or absolute."""
    path, _, region = text.removeprefix(f"{worktree}/").partition(":")
    shown, path = text.removeprefix(f"{worktree}/"), posixpath.normpath(path.strip().lstrip("/"))
    if found := re.fullmatch(r"\s*L?(\d{1,9})(?:\s*-\s*L?(\d{1,9}))?\s*", region):
        ends = int(found[1]), int(found[2] or found[1])
        return Claim(shown, path, lines=(min(ends), max(ends)))
    parts = re.split(r"[.:#]+", _KEYWORD.sub("", region.strip()).partition("(")[0])
    return Claim(shown, path, name=".".join(filter(None, map(_plain, parts))))


def is_everybodys(path: str) -> bool:
    return posixpath.basename(path) == _SHARED


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def _cross(one: tuple[int, int], other: tuple[int, int]) -> bool:
    return one[0] <= other[1] and other[0] <= one[1]
