"""A snapshot at the end of each turn."""

from covey.app.context import Context
from covey.core.task import Task


def save_turn(ctx: Context, task: Task) -> None:
    """Needs no lock on the task."""
