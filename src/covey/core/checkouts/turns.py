"""The states that a task's worktree was in at the end of its turns. These types are stored."""

from msgspec import Struct
from msgspec.structs import replace

from covey.core.task import Record

MOST_TURNS = 50


class Saved(Struct, frozen=True):
    head: str
    snapshot: str | None = None
    """None if everything was committed."""

    @property
    def commit(self) -> str:
        return self.snapshot or self.head


class Turn(Record, frozen=True, kw_only=True):
    number: int
    time: float
    saved: Saved
    previous: int = 0
    """The turn that it went on from, which after a rewind is not the one before it."""
    interim: bool = False
    """Saved by a rewind, not at the end of a turn."""


class Turns(Record, frozen=True, kw_only=True):
    kept: tuple[Turn, ...]
    """Oldest first, from turn 0, the task's start."""
    at: int = 0
    state: Saved
    """The worktree when it reached turn `at`. A rewind leaves ignored files, so it may differ."""
    undo: tuple[int, ...] = ()
    """Where each rewind since the last turn came from."""
    rebased: tuple[str, str] | None = None
    """The task's at the last rewind, to tell which of the two came later."""
    spared: tuple[bytes, ...] = ()
    """Files that were ignored until a rewind took back the rule."""

    def find(self, number: int) -> Turn | None:
        return next((turn for turn in self.kept if turn.number == number), None)

    @property
    def before(self) -> int:
        """The turn before the present one; or the start, if that is no longer kept."""
        previous = next(turn.previous for turn in self.kept if turn.number == self.at)
        return previous if self.find(previous) else 0


def with_turn(turns: Turns, saved: Saved, now: float, *, interim: bool) -> Turns:
    number = turns.kept[-1].number + 1
    new = Turn(number=number, time=now, saved=saved, previous=turns.at, interim=interim)
    undo = turns.undo if interim else ()
    kept = (t for t in turns.kept if t.number > number - MOST_TURNS or t.number in (0, *undo))
    return replace(turns, kept=(*kept, new), at=number, state=saved, undo=undo)
