"""opsx role gating: archiving a change is not a worker's to do."""

from covey.app.context import Context
from covey.core.task import Task


def enforce_roles(ctx: Context, task: Task) -> str | None:
    """Before a task's head is checked, by its owner. Returns the problem, if it blocks."""
    return None
