"""Bringing an existing branch up to date with the base, and taking that back."""

from pathlib import Path

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.tasks.refs import rebase_ref
from covey.app.tasks.worktree import edits_of, sound_worktree
from covey.core.errors import CoveyError
from covey.core.task import Rebasing, Task
from covey.core.text import listed


def rebase_onto_base(ctx: Context, task: Task) -> tuple[Task, str | None]:
    """Also returns why it was left as it is, if it is behind. The caller owns the task."""
    path, base = sound_worktree(ctx, task), ctx.base_head()
    if path is None or task.in_place:
        return task, None
    head, branch = ctx.work.position(path)
    if head == base or ctx.history.contains(head, base):
        return task, None
    if obstacle := _obstacle(ctx, task, path, head, base, branch):
        return task, obstacle
    ctx.history.set_refs({rebase_ref(task): head})
    task = ctx.store.save(replace(task, intent=Rebasing(head=head)))
    obstacle = ctx.work.rebase(path, base)
    task = replace(task, intent=None)
    if obstacle:
        return ctx.store.save(task), obstacle
    new = ctx.work.position(path)[0]
    task = replace(task, rebased=(head, new), start=new if task.start == head else task.start)
    return ctx.store.save(task, "rebased", old=head, new=new), None


def undo_rebase(ctx: Context, task: Task) -> Task:
    assert task.rebased is not None
    (old, new), path = task.rebased, sound_worktree(ctx, task)
    if (
        path is None
        or ctx.work.position(path) != (new, task.name)
        or edits_of(ctx, task, path).changed
    ):
        raise CoveyError(
            f"{task.name} has newer work than its rebase, so that is not undone",
            f"`git branch {task.name}-before {old[:12]}` gives you the branch as it was",
        )
    ctx.work.move_to(path, old)
    task = replace(task, rebased=None, start=old if task.start == new else task.start)
    return ctx.store.save(task, "restored", head=old)


def _obstacle(
    ctx: Context, task: Task, path: Path, head: str, base: str, branch: str | None
) -> str | None:
    if branch != task.name:
        return "its worktree is not on its branch"
    edits = edits_of(ctx, task, path)
    if edits.changed:
        return f"it has uncommitted changes to {listed(edits.changed)}"
    incoming = ctx.history.changed_paths(head, base)
    folders = tuple(name for name in edits.ignored if name.endswith("/"))
    if lost := [name for name in incoming if name in edits.ignored or name.startswith(folders)]:
        return f"it would overwrite the ignored {listed(lost)}"
    commits = ctx.history.commits(base, head)
    if any(len(parents) > 1 for parents in commits.values()):
        return "it has merge commits, which a rebase would drop"
    sharing = set(ctx.history.branches_containing(list(commits)[-1:])) - {task.name}
    if others := [other.name for other in ctx.store.tasks() if other.name in sharing]:
        return f"it shares commits with {listed(others)}"
    return None
