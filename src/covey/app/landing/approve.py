"""A person's yes to one head, given now or in advance."""

import json
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.gates.check import flaw, head_with_work
from covey.app.tasks.ownership import own, refuse_if_at_work
from covey.app.tasks.sync import follow_branch
from covey.app.tasks.worktree import sound_worktree
from covey.core.errors import CoveyError
from covey.core.queue.landing import Entry
from covey.core.safety.protected import protected
from covey.core.stages import Stage, Trigger
from covey.core.task import Approval, Task, moved
from covey.core.text import listed, nearest


def protected_paths(ctx: Context, base: str, head: str) -> list[str]:
    def scripts(commit: str, path: str) -> object:
        try:
            return json.loads(ctx.history.read(commit, path) or "{}").get("scripts")
        except (ValueError, AttributeError):
            return commit

    changed, hooks = ctx.history.changed_paths(base, head), ctx.history.setting("core.hooksPath")
    return protected(changed, ctx.config, hooks, lambda p: scripts(base, p) != scripts(head, p))


def approve(ctx: Context, name: str, *, seen: str | None = None, commit: bool = False) -> Task:
    """Approve its head, which must be `seen` if the person was shown one."""
    refuse_if_at_work(ctx, ctx.store.task(name))
    with own(ctx, name) as task:
        if not task.in_place and (path := sound_worktree(ctx, task)):
            _settle_edits(ctx, task, path, commit=commit)
        task = follow_branch(ctx, task)
        head = head_with_work(ctx, task)
        if seen not in (None, head):
            raise CoveyError(f"{name} has new commits", f"look again with `covey diff {name}`")
        if problem := flaw(ctx, task, head):
            raise CoveyError(f"{name}: {problem}", "put that right and commit")
        return _approved(ctx, task, head, by="person")


def approve_in_advance(ctx: Context, task: Task) -> Task:
    """For `go --land`: only what passed the gates and touches nothing protected."""
    if task.stage is not Stage.READY or task.judged is None:
        return task
    if paths := protected_paths(ctx, ctx.base_head(), task.judged):
        reason = f"it changes {listed(paths)}, which needs a person; see `covey diff {task.name}`"
        return ctx.store.save(replace(task, reason=reason), "waiting", reason=reason)
    return _approved(ctx, task, task.judged, by="go --land")


def entry_for(ctx: Context, branch: str, *, commit: bool = False, seen: str | None = None) -> Entry:
    """Naming a branch approves its head. It need not be a task."""
    task = ctx.store.find(branch)
    if task is not None and (task.stage is not Stage.LANDED or commit):
        return approved_entries([approve(ctx, branch, seen=seen, commit=commit)])[0]
    if task is not None and (path := sound_worktree(ctx, task)):
        _settle_edits(ctx, task, path, commit=False)
    if branch == ctx.base:
        raise CoveyError(f"{branch} is the base itself", "name the branch to land on it")
    if (head := ctx.history.head(branch)) is None:
        hint = nearest(branch, ctx.history.heads())
        raise CoveyError(f"there is no branch {branch}", f"{hint}`git branch` lists them")
    return Entry(
        branch=branch, head=head, base=ctx.base_head() if ctx.config.land.reapprove else None
    )


def approved_entries(tasks: Sequence[Task]) -> list[Entry]:
    return [
        Entry(
            branch=task.name,
            head=task.approval.head,
            task=task.id,
            base=None if task.approval.in_advance else task.approval.base,
            spec=task.spec,
        )
        for task in tasks
        if task.stage is Stage.APPROVED and task.approval is not None
    ]


def _settle_edits(ctx: Context, task: Task, path: Path, *, commit: bool) -> None:
    """Nothing of the worktree's may be left behind unnoticed."""
    (head, branch), tip = ctx.work.position(path), ctx.history.head(task.name)
    if branch != task.name and tip is not None and not ctx.history.contains(tip, head):
        raise CoveyError(
            f"the worktree of {task.name} is on {branch or 'a detached HEAD'}, with other commits",
            f"in {path}, bring them onto {task.name} or switch back to it",
        )
    if not (changed := ctx.work.edits(path).changed):
        return
    if marked := ctx.history.with_markers(ctx.work.snapshot(path), changed[:1000]):
        raise CoveyError(f"{task.name} has conflict markers in {listed(marked)}", "resolve them")
    if not commit or branch != task.name:
        raise CoveyError(
            f"{task.name} has uncommitted changes to {listed(changed)}",
            f"commit them, or take them along with `covey land --commit {task.name}`",
        )
    ctx.work.commit_all(path, f"Finish {task.name}")


def _approved(ctx: Context, task: Task, head: str, by: str) -> Task:
    approval = Approval(head=head, base=ctx.base_head(), in_advance=by != "person")
    task = replace(moved(task, Trigger.APPROVE), approval=approval, judged=head)
    return ctx.store.save(task, "approved", head=head, base=approval.base, by=by)
