"""What goes into a landing, and what comes out."""

from typing import Literal

from covey.core.task import Record


class Entry(Record, frozen=True, kw_only=True):
    """A head that a person approved."""

    branch: str
    head: str


class Move(Record, frozen=True, kw_only=True):
    """The intent to move the base, stored before it is carried out."""

    base: str
    old: str
    new: str
    entries: tuple[Entry, ...]


class Result(Record, frozen=True, kw_only=True):
    branch: str
    kind: Literal["landed", "red", "conflict", "waiting"]
    """Waiting: the branch is not at fault, and its approval stands."""
    reason: str
    remedy: str = ""
    output: str = ""
