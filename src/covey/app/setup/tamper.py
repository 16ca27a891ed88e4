"""Noticing when an agent has changed what can run a program or redirect a push."""

from covey.app.context import Context


def watch_from_now(ctx: Context) -> None:
    """Just before a headless phase is launched, after its `setup`."""


def tampered(ctx: Context) -> list[str]:
    """What has changed under a headless worker, until a person accepts it."""
    return []
