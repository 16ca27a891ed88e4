"""Removing a task, in a way that `restore` can undo."""

import time
from pathlib import Path

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.tasks.intents import finish_removal
from covey.app.tasks.ownership import own, refuse_if_at_work
from covey.app.tasks.refs import removal_refs, snapshot_ref
from covey.app.tasks.sync import was_squashed
from covey.app.tasks.worktree import sound_worktree
from covey.app.workers.stop import end_worker
from covey.core.errors import CoveyError
from covey.core.stages import Stage
from covey.core.task import Removal, Removing, Task
from covey.core.text import count, escaped, listed
from covey.store.folder import new_id

_FORCE = "remove it with --force (`covey restore` undoes that)"


def remove(ctx: Context, name: str, *, force: bool) -> Removal:
    if not force:
        refuse_if_at_work(ctx, ctx.store.task(name))
    with own(ctx, name, demand=True) as task:
        path = sound_worktree(ctx, task)
        if not force:
            _refuse_if_unlanded(ctx, task, path)
        task = end_worker(ctx, task)
        removal = _save_work(ctx, task, path)
        with ctx.store.transaction():
            ctx.store.removals.put(removal.id, removal)
            task = ctx.store.save(replace(task, intent=Removing(removal=removal.id)))
        finish_removal(ctx, task, removal)
        return removal


def _refuse_if_unlanded(ctx: Context, task: Task, path: Path | None) -> None:
    base = ctx.base_head()
    heads = [ctx.history.head(task.name) if task.start else None]
    heads += [ctx.work.position(path)[0]] if path else []
    for head in filter(None, dict.fromkeys(heads)):
        if task.stage is Stage.LANDED and head == task.judged:
            continue
        if (commits := ctx.history.commits(base, head)) and not was_squashed(ctx, head, base):
            are = "is" if len(commits) == 1 else "are"
            raise CoveyError(
                f"{task.name} has {count(len(commits), 'commit')} that {are} not on {ctx.base}",
                f"land it with `covey land {task.name}`, or {_FORCE}",
            )
    if path is not None and (changed := ctx.work.edits(path).changed):
        raise CoveyError(
            f"{task.name} has uncommitted changes to {listed(changed)}",
            f"land them with `covey land --commit {task.name}`, or {_FORCE}",
        )
    if path is not None and (nested := ctx.work.nested(path)):
        raise CoveyError(
            f"{task.name} has commits in {listed(nested)} that are on no remote",
            f"push them, or {_FORCE}",
        )


def _save_work(ctx: Context, task: Task, path: Path | None) -> Removal:
    head = ctx.history.head(task.name) if task.start else None
    removal = Removal(
        id=new_id(),
        task=task,
        time=time.time(),
        head=head,
        snapshot=ctx.work.snapshot(path) if path else ctx.history.resolve(snapshot_ref(task)),
        trashed=path is not None,
        checked_out=ctx.work.position(path)[1] if path else None,
        ignored=tuple(map(escaped, [*ctx.work.nested(path), *ctx.work.edits(path).ignored]))
        if path
        else (),
    )
    elsewhere = removal.checked_out != task.name and any(
        checkout.branch == task.name and checkout.path != path and checkout.path.exists()
        for checkout in ctx.worktrees.all()
    )
    head_ref, files_ref = removal_refs(removal.id)
    ctx.history.set_refs({head_ref: head, files_ref: removal.snapshot, snapshot_ref(task): None})
    return replace(removal, deletes_branch=task.own_branch and not elsewhere)
