"""Removing a task, in a way that `restore` can undo."""

import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.tasks.guests import guests
from covey.app.tasks.intents import finish_removal
from covey.app.tasks.ownership import own, own_name, refuse_if_at_work
from covey.app.tasks.refs import removal_refs, snapshot_ref
from covey.app.tasks.sync import was_squashed
from covey.app.tasks.worktree import edits_of, sound_worktree
from covey.app.workers.sandbox import sweep
from covey.app.workers.stop import end_worker
from covey.core.errors import CoveyError
from covey.core.stages import Stage, Trigger
from covey.core.task import Removal, Removing, Task, moved
from covey.core.text import count, escaped, listed
from covey.ports.repository import Edits
from covey.store.folder import new_id

_FORCE = "remove it with --force (`covey restore` undoes that)"


class _Contents(NamedTuple):
    path: Path
    head: str
    branch: str | None
    edits: Edits


def remove(ctx: Context, name: str, *, force: bool) -> Removal:
    if not force:
        refuse_if_at_work(ctx, ctx.store.task(name))
    with own(ctx, name, demand=True) as task:
        contents = None if force else refuse_if_unlanded(ctx, task)
        if task.worker is not None and task.worker.sandboxed:
            contents = None  # It may commit until it has ended.
        task = end_worker(ctx, task)
        if task.stage is not Stage.LANDED:
            _hold_dependants(ctx, task)
        for other, guest in guests(ctx, task):
            remove(other, guest.name, force=True)
        removal = _save_work(ctx, task, contents or _contents(ctx, task))
        with ctx.store.transaction():
            ctx.store.removals.put(removal.id, removal)
            task = ctx.store.save(replace(task, intent=Removing(removal=removal.id)))
        finish_removal(ctx, task, removal)
    sweep(ctx)
    if task.includes and task.worktree is not None:
        with suppress(OSError):
            Path(task.worktree).parent.rmdir()
    return removal


def refuse_if_unlanded(ctx: Context, task: Task) -> _Contents | None:
    """Returns what it saw, since looking into a large worktree is the slow part of a removal."""
    for other, guest in guests(ctx, task):
        try:
            refuse_if_unlanded(other, guest)
        except CoveyError as error:
            raise CoveyError(f"in {other.place.home}, {error.cause}", error.remedy) from None
    contents, base = _contents(ctx, task), ctx.base_head()
    heads = [contents.head] if contents else []
    if task.start and not (contents and contents.branch == task.name):
        heads += filter(None, [ctx.history.head(task.name)])
    for head in heads:
        if head == base or (task.stage is Stage.LANDED and head == task.judged):
            continue
        if (commits := ctx.history.commits(base, head)) and not was_squashed(ctx, head, base):
            are = "is" if len(commits) == 1 else "are"
            raise CoveyError(
                f"{task.name} has {count(len(commits), 'commit')} that {are} not on {ctx.base}",
                f"land it with `covey land {task.name}`, or {_FORCE}",
            )
    if contents and contents.edits.changed:
        raise CoveyError(
            f"{task.name} has uncommitted changes to {listed(contents.edits.changed)}",
            f"land them with `covey land --commit {task.name}`, or {_FORCE}",
        )
    if contents and contents.edits.nested:
        raise CoveyError(
            f"{task.name} has commits in {listed(contents.edits.nested)} that are on no remote",
            f"push them, or {_FORCE}",
        )
    return contents


def _hold_dependants(ctx: Context, task: Task) -> None:
    """Or they would start without the work that they need."""
    for name in [each.name for each in ctx.store.tasks() if task.name in each.needs]:
        with own_name(ctx, name, demand=True) as other:
            if other is not None and other.stage is Stage.QUEUED:
                reason = f"it needs {task.name}, which was removed before it landed"
                ctx.store.save(moved(other, Trigger.HOLD, reason))


def _contents(ctx: Context, task: Task) -> _Contents | None:
    """None if there is no worktree to remove."""
    if task.borrowed or (path := sound_worktree(ctx, task)) is None:
        return None
    return _Contents(path, *ctx.work.position(path), edits_of(ctx, task, path))


def _save_work(ctx: Context, task: Task, contents: _Contents | None) -> Removal:
    head = ctx.history.head(task.name) if task.start else None
    removal = Removal(id=new_id(), task=task, time=time.time(), head=head)
    if contents is None:
        removal = replace(removal, snapshot=ctx.history.resolve(snapshot_ref(task)))
    else:
        path, edits = contents.path, contents.edits
        all_on_the_branch = contents.branch == task.name and not edits.changed
        removal = replace(
            removal,
            snapshot=None if all_on_the_branch else ctx.work.snapshot(path),
            trashed=True,
            # Where a sandboxed worker's HEAD is stays in its private git folder.
            checked_out=task.name if task.id in ctx.sandbox.enclosed() else contents.branch,
            ignored=tuple(map(escaped, [*edits.nested, *edits.ignored])),
        )
    elsewhere = removal.checked_out != task.name and any(
        checkout.branch == task.name and checkout.path.exists() for checkout in ctx.worktrees.all()
    )
    head_ref, files_ref = removal_refs(removal.id)
    ctx.history.set_refs({head_ref: head, files_ref: removal.snapshot})
    return replace(removal, deletes_branch=task.own_branch and not elsewhere)
