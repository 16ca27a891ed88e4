"""Bringing a removed task back, or undoing a rewind or a rebase."""

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.tasks.guests import included_contexts
from covey.app.tasks.intents import finish_restoring
from covey.app.tasks.ownership import own, own_name
from covey.app.tasks.rebase import undo_rebase
from covey.app.tasks.rewind import can_undo_rewind, undo_rewind
from covey.app.tasks.worktree import claim_path
from covey.core.errors import CoveyError
from covey.core.stages import WORKING, Stage, Trigger
from covey.core.task import Removal, Restoring, Task, moved
from covey.core.text import listed, nearest


def restore(ctx: Context, which: str) -> Task:
    """By task name or removal id: from the trash while it is there, else from its snapshot."""
    if (live := ctx.store.find(which)) is not None and can_undo_rewind(ctx, live):
        return undo_rewind(ctx, which)
    if live is not None and live.rebased is not None:
        with own(ctx, which) as task:
            return undo_rebase(ctx, task)
    found = _last_removal(ctx, which)
    name = found.task.name
    taken = CoveyError(
        f"there is a task {name} already",
        "remove that one first, then restore this one by the id that `covey restore` lists",
    )
    if (current := ctx.store.find(name)) and current.intent is None:
        raise taken
    with own_name(ctx, name) as existing, ctx.folder.lock(f"removal {found.id}").hold():
        if existing is not None:
            raise taken
        removal = _last_removal(ctx, found.id)
        _refuse_if_branch_moved(ctx, removal)
        if removal.trashed and not (ctx.trash / removal.id).exists():
            removal = replace(removal, trashed=False)
        if removal.ignored and not removal.trashed:
            ctx.notify(f"{name}: the trash no longer holds {listed(removal.ignored)}")
        task = replace(
            removal.task,
            intent=Restoring(removal=removal.id),
            provisioned=False,
            rebased=None,
            dozing=False,
        )
        if not removal.trashed:
            task = replace(task, setup_key=None)
        if task.headless and task.stage in WORKING | {Stage.CHECKING}:
            task = moved(task, Trigger.HOLD, f"restored; `covey task retry {name}` goes on")
        with ctx.store.transaction():
            if task.worktree is not None and not task.borrowed:
                task = replace(task, worktree=str(claim_path(ctx, task)))
            ctx.store.removals.put(removal.id, removal)
            ctx.store.save(task)
        task = finish_restoring(ctx, task, removal)
    for other in included_contexts(ctx, task):
        guests = [each.id for each in other.store.removals.all() if each.task.host == task.id]
        if guests:
            restore(other, guests[-1])
    return task


def _last_removal(ctx: Context, name: str) -> Removal:
    removals = ctx.store.removals.all()
    for removal in reversed(removals):
        if name in (removal.task.name, removal.id):
            return removal
    hint = nearest(name, (removal.task.name for removal in removals))
    raise CoveyError(f"no task {name} was removed", f"{hint}`covey restore` lists those that were")


def _refuse_if_branch_moved(ctx: Context, removal: Removal) -> None:
    name = removal.task.name
    aside = f"move it aside with `git branch -m {name} {name}-new`, then restore again"
    if removal.head is None or removal.task.borrowed:
        return
    if ctx.history.head(name) not in (None, removal.head):
        raise CoveyError(f"the branch {name} has changed since the task was removed", aside)
    for checkout in ctx.worktrees.all():
        if checkout.branch == name and not checkout.path.is_relative_to(ctx.trash):
            raise CoveyError(f"{name} is checked out in {checkout.path}", aside)
