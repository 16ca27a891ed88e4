"""The steps that change a task's folder. Each is stored as an intent before it starts.

A command and the repair after a crash run the same code, so every step here can be repeated.
"""

import os
import shutil
from pathlib import Path

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.oneshot.shots import end_shots
from covey.app.tasks.env_files import renew_ports
from covey.app.tasks.provision import deprovision
from covey.app.tasks.refs import rebase_ref, removal_refs, snapshot_ref
from covey.app.tasks.turns import forget_turns
from covey.app.tidy.spares import path_of
from covey.app.workers.line import environment_file
from covey.app.workers.sandbox import may_run_hooks
from covey.core.task import Making, Rebasing, Removal, Removing, Restoring, Rewinding, Task


def carry_on(ctx: Context, task: Task) -> Task | None:
    """Finish or undo the task's intent. None if that is the end of the task."""
    match task.intent:
        case Making() as making:
            return unmake(ctx, task, making)
        case Removing(removal=key):
            finish_removal(ctx, task, _removal(ctx, key))
            return None
        case Restoring(removal=key):
            return finish_restoring(ctx, task, _removal(ctx, key))
        case Rewinding():
            from covey.app.tasks.rewind import resume_rewinding

            return resume_rewinding(ctx, task)
        case Rebasing() if task.worktree and ctx.worktrees.is_sound(Path(task.worktree)):
            ctx.work.abort_rebase(Path(task.worktree))
    return ctx.store.save(replace(task, intent=None))


def unmake(ctx: Context, task: Task, making: Making) -> Task:
    deprovision(ctx, task)
    ctx.worktrees.discard(Path(making.path))
    if making.spare is not None:
        ctx.worktrees.discard(path_of(ctx, making.spare))
    if making.new_branch:
        if task.start is not None and ctx.history.head(task.name) == task.start:
            ctx.history.delete_branch(task.name, task.start)
        task = replace(task, start=None, own_branch=False)
    return ctx.store.save(replace(task, intent=None, worktree=None, provisioned=False))


def finish_removal(ctx: Context, task: Task, removal: Removal) -> None:
    deprovision(ctx, task)
    if removal.trashed and task.worktree is not None:
        ctx.worktrees.to_trash(Path(task.worktree), ctx.trash / removal.id)
    elif task.worktree is not None and not os.path.lexists(task.worktree):
        ctx.worktrees.discard(Path(task.worktree))
    forget_turns(ctx, task)
    gone = [snapshot_ref(task), rebase_ref(task)]
    if removal.deletes_branch and removal.head and ctx.history.head(task.name) == removal.head:
        gone.append(f"refs/heads/{task.name}")
    ctx.history.set_refs(dict.fromkeys(gone))
    environment_file(ctx, task.id).unlink(missing_ok=True)
    shutil.rmtree(ctx.folder.scratch / task.id, ignore_errors=True)
    ctx.store.forget(task, "removed", head=removal.head)
    end_shots(ctx, task.id)


def finish_restoring(ctx: Context, task: Task, removal: Removal) -> Task:
    if removal.head is not None and ctx.history.head(task.name) is None:
        ctx.history.set_refs({f"refs/heads/{task.name}": removal.head})
    if task.worktree is not None and removal.trashed:
        ctx.worktrees.from_trash(ctx.trash / removal.id, Path(task.worktree), removal.checked_out)
        renew_ports(ctx, task)
    elif task.worktree is not None and not task.borrowed:
        ctx.worktrees.discard(Path(task.worktree))
        ctx.worktrees.create(
            Path(task.worktree),
            task.name,
            start=None,
            hook=may_run_hooks(ctx, removal.head or task.name),
        )
        if removal.snapshot is not None:
            ctx.work.apply(Path(task.worktree), removal.snapshot)
    ctx.history.set_refs({snapshot_ref(task): removal.snapshot})
    with ctx.store.transaction():
        ctx.store.removals.delete(removal.id)
        task = ctx.store.save(replace(task, intent=None), "restored")
    ctx.history.set_refs(dict.fromkeys(removal_refs(removal.id)))
    return task


def _removal(ctx: Context, key: str) -> Removal:
    removal = ctx.store.removals.get(key)
    assert removal is not None, "an intent and its removal are stored together"
    return removal
