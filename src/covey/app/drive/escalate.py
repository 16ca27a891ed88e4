"""Handing a worker's question to a headless orchestrator."""

from covey.app.context import Context


def open_questions(ctx: Context) -> list[int]:
    """The items of the inbox that the orchestrator has not had yet."""
    return []


def escalate(ctx: Context, item: int) -> None:
    """Afterwards it is no longer among the open questions, whatever came of it."""
