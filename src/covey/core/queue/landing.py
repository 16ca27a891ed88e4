"""What goes into the queue, and what comes out."""

from typing import Literal

from covey.core.spec import SpecRef
from covey.core.task import Record


class Entry(Record, frozen=True, kw_only=True):
    """A head that a person approved."""

    branch: str
    head: str
    task: str | None = None
    """The id of the branch's task, if it has one."""
    base: str | None = None
    """The base that the person saw; None for an approval in advance."""
    spec: SpecRef | None = None
    """Landing records that it is done."""


class Result(Record, frozen=True, kw_only=True):
    branch: str
    kind: Literal["landed", "red", "conflict", "waiting", "withdrawn"]
    """Waiting: the branch is not at fault, and its approval stands."""
    reason: str
    remedy: str = ""
    output: str = ""
    partner: str | None = None
    """The branch that it clashes with or waits for."""
    files: tuple[str, ...] = ()


class Ticket(Record, frozen=True, kw_only=True):
    """An entry's place in the queue, and then its result."""

    id: str
    entry: Entry
    time: float
    result: Result | None = None


class Move(Record, frozen=True, kw_only=True):
    """The intent to move the base, stored before it is carried out."""

    base: str
    old: str
    new: str
    tickets: tuple[Ticket, ...]
    remote: str | None = None
