"""Giving a task a worktree that is ready to work in."""

import os
from contextlib import ExitStack
from pathlib import Path

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.tasks.intents import unmake
from covey.app.tasks.provision import provision
from covey.app.tasks.refs import snapshot_ref
from covey.core.errors import CoveyError
from covey.core.names import first_free, folder_slug
from covey.core.task import Making, Task

EXCLUDED = ("/.covey/worktrees/",)


def sound_worktree(ctx: Context, task: Task) -> Path | None:
    if task.worktree is not None and ctx.worktrees.is_sound(Path(task.worktree)):
        return Path(task.worktree)
    return None


def ensure_worktree(ctx: Context, task: Task, undo: ExitStack) -> Task:
    """Reuse, adopt or make it. What this makes, it puts on `undo`."""
    if sound_worktree(ctx, task) is None:
        task = _adopt(ctx, task) or _make(ctx, task, undo)
    return provision(ctx, task)


def save_snapshot(ctx: Context, task: Task) -> None:
    """So that the worktree can be rebuilt if something other than Covey deletes it."""
    if (path := sound_worktree(ctx, task)) is not None:
        ctx.history.set_refs({snapshot_ref(task): ctx.work.snapshot(path)})


def claim_path(ctx: Context, task: Task) -> Path:
    """Where its worktree goes. Call it in the transaction that records the answer."""
    taken = {
        other.worktree.casefold()
        for other in ctx.store.tasks()
        if other.worktree and other.id != task.id
    }

    def in_use(path: str) -> bool:
        return path.casefold() in taken or os.path.lexists(path)

    if task.worktree is not None and not in_use(task.worktree):
        return Path(task.worktree)
    home, slug = ctx.place.home, folder_slug(task.name)
    if ctx.config.worktree_placement == "sibling":
        return Path(first_free(str(home.parent / f"{ctx.place.name}-{slug}"), in_use))
    return Path(first_free(str((home / ".covey" / "worktrees").resolve() / slug), in_use))


def _adopt(ctx: Context, task: Task) -> Task | None:
    """A worktree that already has the branch out stays where it is."""
    head = ctx.history.head(task.name)
    if head is None:
        return None
    for checkout in ctx.worktrees.all():
        if checkout.branch != task.name or checkout.path.is_relative_to(ctx.trash):
            continue
        if checkout.path == ctx.place.main:
            raise CoveyError(
                f"{task.name} is checked out in the main checkout",
                f"switch that to another branch, as with `git switch {ctx.base}`",
            )
        if ctx.worktrees.is_sound(checkout.path):
            adopted = replace(task, worktree=str(checkout.path), start=task.start or head)
            return ctx.store.save(replace(adopted, provisioned=True), "adopted")
        if not checkout.path.exists():
            ctx.worktrees.discard(checkout.path)
    return None


def _make(ctx: Context, task: Task, undo: ExitStack) -> Task:
    ctx.worktrees.exclude(EXCLUDED)
    snapshot = ctx.history.resolve(snapshot_ref(task)) if task.start else None
    head = ctx.history.head(task.name)
    start = None if head else _start_point(ctx, snapshot)
    with ctx.store.transaction():
        path = claim_path(ctx, task)
        making = Making(path=str(path), new_branch=head is None and task.start is None)
        task = replace(
            task,
            intent=making,
            worktree=str(path),
            start=task.start or head or start,
            own_branch=task.own_branch or head is None,
            provisioned=False,
            setup_key=None,
        )
        ctx.store.save(task)
    undo.callback(lambda: unmake(ctx, ctx.store.task(task.name), making))
    ctx.worktrees.create(path, task.name, start=start)
    if snapshot is not None:
        _bring_back(ctx, task, path, snapshot, head or start)
    return ctx.store.save(replace(task, intent=None), "worktree", path=str(path))


def _start_point(ctx: Context, snapshot: str | None) -> str:
    return (snapshot and ctx.history.resolve(f"{snapshot}^")) or ctx.base_head()


def _bring_back(ctx: Context, task: Task, path: Path, snapshot: str, head: str | None) -> None:
    if ctx.history.resolve(f"{snapshot}^") == head:
        ctx.work.apply(path, snapshot)
        ctx.notify(f"{task.name}: its worktree was gone; rebuilt from its branch and last snapshot")
    else:
        ctx.notify(
            f"{task.name}: its worktree was gone; rebuilt from its branch, which is newer than "
            f"its last snapshot (`git show {snapshot[:12]}`)"
        )
