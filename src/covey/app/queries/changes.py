"""What a task has changed."""

from collections.abc import Iterator

from covey.app.context import Context
from covey.app.tasks.sync import exchange_commits
from covey.app.tasks.worktree import sound_worktree
from covey.core.errors import CoveyError
from covey.core.stages import Stage
from covey.core.text import listed


def diff(ctx: Context, name: str, *, stat: bool, committed: bool) -> Iterator[str]:
    """Against the point where it left the base; with uncommitted work unless `committed`."""
    task = ctx.store.find(name)
    exchange_commits(ctx, [task] if task else [])
    head = ctx.history.resolve("HEAD") if task and task.in_place else ctx.history.head(name)
    if head is None:
        raise CoveyError(f"{ctx.store.task(name).name} has no branch yet", "`covey go` starts it")
    path = sound_worktree(ctx, task) if task and not committed else None
    if path is not None and (edits := ctx.work.edits(path).changed):
        ctx.notify(f"{name}: shown with its uncommitted changes to {listed(edits)}")
        return ctx.history.diff(ctx.base_head(), ctx.work.snapshot(path), stat=stat)
    if task is not None and task.stage is Stage.LANDED and task.approval is not None:
        return ctx.history.diff(task.approval.base, head, stat=stat)
    return ctx.history.diff(ctx.base_head(), head, stat=stat)
