"""Letting go of removed tasks: the folder after `retention`, the snapshot after 30 days."""

import time

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.setup.trust import require_trust
from covey.app.tasks.provision import forget_provision
from covey.app.tasks.refs import removal_refs
from covey.app.tidy.upkeep import SNAPSHOT_SECONDS
from covey.app.workers.sandbox import sweep
from covey.core.checkouts.provision import anchored
from covey.core.task import Removal


def is_due(ctx: Context, removal: Removal) -> bool:
    return removal.trashed and time.time() - removal.time > ctx.config.worktree.retention


def expire(ctx: Context, *, everything: bool = False) -> None:
    """With `everything`, all of the trash goes now. Snapshots still stay their time."""
    require_trust(ctx)
    for found in ctx.store.removals.all():
        old = time.time() - found.time > max(SNAPSHOT_SECONDS, ctx.config.worktree.retention)
        if not (old or is_due(ctx, found) or (everything and found.trashed)):
            continue
        # Its own lock, and not its name's, which a later task may hold for an hour.
        with ctx.folder.lock(f"removal {found.id}").hold():
            if _is_settled(ctx, found) and (removal := ctx.store.removals.get(found.id)):
                if removal.trashed:
                    _empty(ctx, removal)
                if old:
                    _forget(ctx, removal)
    known = {removal.id for removal in ctx.store.removals.all() if not removal.trashed}
    for path in ctx.trash.glob("*"):
        if path.name in known:  # A deletion that was cut short.
            ctx.worktrees.discard(path)
    sweep(ctx)


def _is_settled(ctx: Context, removal: Removal) -> bool:
    task = ctx.store.find(removal.task.name)
    return task is None or getattr(task.intent, "removal", None) != removal.id


def _empty(ctx: Context, removal: Removal) -> None:
    path = ctx.trash / removal.id
    if removal.snapshot is None and ctx.worktrees.is_sound(path):
        # It was clean when it was looked at, but its worker may have written once more.
        removal = replace(removal, snapshot=ctx.work.snapshot(path))
        ctx.history.set_refs({removal_refs(removal.id)[1]: removal.snapshot})
    ctx.store.removals.put(removal.id, replace(removal, trashed=False))
    ctx.worktrees.discard(path)
    trashed = (each.task for each in ctx.store.removals.all() if each.trashed)
    holders = [*ctx.store.tasks(), *trashed]
    # A task that is being provisioned may not have recorded its files yet.
    if all(task.provisioned or task.worktree is None for task in holders):
        in_use = {name for task in holders for name in task.provided}
        ctx.worktrees.exclude(
            (), drop={anchored(name) for name in set(removal.task.provided) - in_use}
        )


def _forget(ctx: Context, removal: Removal) -> None:
    forget_provision(ctx, removal.task)
    ctx.history.set_refs(dict.fromkeys(removal_refs(removal.id)))
    with ctx.store.transaction():
        for run in ctx.store.runs.all(f"{removal.task.id}/"):
            ctx.store.runs.delete(f"{run.task}/{run.job}")
        ctx.store.removals.delete(removal.id)
