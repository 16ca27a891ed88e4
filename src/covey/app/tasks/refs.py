"""Covey's own refs, which keep commits safe from git's garbage collection."""

from covey.core.task import Task

PREFIX = "refs/covey/"


def snapshot_ref(task: Task) -> str:
    return f"{PREFIX}snapshots/{task.id}"


def removal_refs(removal: str) -> tuple[str, str]:
    """For its branch's head and for its snapshot."""
    return f"{PREFIX}removed/{removal}/head", f"{PREFIX}removed/{removal}/snapshot"


def turn_refs(task: Task) -> str:
    """Each turn's ref is this and its number."""
    return f"{PREFIX}turns/{task.id}/"


def queue_ref(head: str) -> str:
    return f"{PREFIX}queue/{head}"


def rebase_ref(task: Task) -> str:
    return f"{PREFIX}rebased/{task.id}"
