"""`covey status --json`. Fields may be added; a change of meaning raises the version."""

from msgspec import Struct

from covey.core.stages import Stage
from covey.core.task import Activity


class IncludedStatus(Struct, frozen=True, kw_only=True):
    repository: str
    worktree: str | None
    head: str | None
    stage: Stage


class TaskStatus(Struct, frozen=True, kw_only=True):
    name: str
    agent: str
    stage: Stage
    activity: Activity
    worktree: str | None
    head: str | None
    reason: str | None
    says: str | None
    """Its worker's own last word on what it is doing."""
    headless: bool
    created: float
    fix_rounds: int
    needs: tuple[str, ...]
    approved_head: str | None
    includes: list[IncludedStatus]


class Status(Struct, frozen=True, kw_only=True):
    version: int = 1
    paused: bool
    queue: list[str]
    """The branches that wait to land, tasks or not."""
    tasks: list[TaskStatus]
