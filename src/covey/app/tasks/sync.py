"""Catching up with what happened while Covey was not looking."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.tasks.guests import guests
from covey.app.tasks.ownership import own_if_free
from covey.core.driving.rounds import with_new_head
from covey.core.errors import CoveyError
from covey.core.stages import Stage, Trigger
from covey.core.task import Task, moved

_JUDGED = (Stage.READY, Stage.APPROVED, Stage.LANDED)


def sync(ctx: Context) -> dict[str, str]:
    """Repair what a killed command left, and follow the branches. Returns their heads.

    A task that somebody holds is theirs to keep true.
    """
    if ctx.store.facts.get("home") != str(ctx.place.home):
        from covey.app.tasks.moved import follow_the_move

        follow_the_move(ctx)
    if ctx.store.moves.all():
        from covey.app.landing.move import repair_if_free

        repair_if_free(ctx)
    tasks = ctx.store.tasks()
    exchange_commits(ctx, tasks)
    heads = ctx.history.heads() if tasks else {}
    for stale in [task for task in tasks if _is_stale(ctx, task, heads)]:
        with own_if_free(ctx, stale.name) as task:
            if task is not None:
                if task.stage is Stage.CHECKING and not task.headless:
                    task = ctx.store.save(moved(task, Trigger.REOPEN, "its check was interrupted"))
                follow_branch(ctx, task)
    return heads


def exchange_commits(ctx: Context, tasks: Sequence[Task]) -> None:
    """Take in what sandboxed workers have committed, and show them the refs as they are now."""
    if not (enclosed := ctx.sandbox.enclosed()):
        return
    mine = [task for task in tasks if task.id in enclosed]
    keys = {ctx: [task.id for task in mine]}
    for other, guest in (pair for task in mine for pair in guests(ctx, task)):
        keys.setdefault(other, []).append(guest.id)
    for owner, each in keys.items():
        try:
            owner.sandbox.exchange(each)
        except CoveyError as error:  # One broken sandbox must not stop every command.
            ctx.notify(str(error))


def follow_branch(ctx: Context, task: Task) -> Task:
    """Bring the stage in line with the branch. The caller owns the task."""
    head = ctx.history.head(task.name)
    if head is None or task.start is None or (task.headless and task.worker is not None):
        return task
    base, before = ctx.base_head(), task
    if task.stage in _JUDGED and head != task.judged:
        caught_up = task.stage is Stage.LANDED and ctx.history.contains(base, head)
        task = replace(task, judged=head) if caught_up else with_new_head(task)
    if task.stage is not Stage.LANDED and task.compared != (head, base):
        task = _compare(ctx, task, head, base)
    return task if task == before else ctx.store.save(task)


def was_squashed(ctx: Context, head: str, base: str) -> bool:
    """Whether the base has this head's changes, as after a squash or a cherry-pick."""
    try:
        merged = ctx.merger.merge(base, head)
    except CoveyError:  # Unrelated histories.
        return False
    adds_nothing = not merged.conflicts and merged.tree == ctx.history.resolve(f"{base}^{{tree}}")
    return adds_nothing and bool(ctx.history.changed_paths(base, head))


def _is_stale(ctx: Context, task: Task, heads: Mapping[str, str]) -> bool:
    head = heads.get(task.name)
    if task.intent is not None or (task.stage is Stage.CHECKING and not task.headless):
        return True
    if head is None or task.start is None or (task.headless and task.worker is not None):
        return False
    if task.stage in _JUDGED and head != task.judged:
        return True
    untouched = task.own_branch and head == task.start
    return not (
        untouched or task.stage is Stage.LANDED or task.compared == (head, heads.get(ctx.base))
    )


def _compare(ctx: Context, task: Task, head: str, base: str) -> Task:
    if ctx.history.contains(base, head):
        # A branch that only caught up with the base is in it too, but has landed nothing.
        written_here = head != task.start and head in ctx.history.made_on(task.name)
        landed = head == task.unlanded or written_here
    else:
        task = replace(task, unlanded=head)
        landed = was_squashed(ctx, head, base)
    if not landed or task.stage is Stage.QUEUED:
        return replace(task, compared=(head, base))
    from covey.app.tasks.worktree import sound_worktree

    path = sound_worktree(ctx, task)
    if path is not None and ctx.work.edits(path).changed:
        return task
    return moved(replace(task, judged=head), Trigger.LAND, f"reached {ctx.base} outside Covey")
