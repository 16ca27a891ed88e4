"""The report of one run of `covey go`."""

from msgspec import Struct

from covey.core.stages import Stage


class TaskReport(Struct, frozen=True, kw_only=True):
    name: str
    agent: str
    stage: Stage
    arrived: bool
    """It is ready or, if the run was to land it, landed."""
    phase: str
    reason: str | None
    worktree: str | None
    fix_rounds: int
    tokens: int
    usd: float


class Report(Struct, frozen=True, kw_only=True):
    version: int = 1
    began: float
    ended: float
    interrupted: bool
    over_budget: str | None
    tasks: list[TaskReport]

    @property
    def ok(self) -> bool:
        return all(task.arrived for task in self.tasks)
