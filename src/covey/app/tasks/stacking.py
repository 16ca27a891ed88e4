"""Building on tasks that are ready but have not landed, and following them when they change."""

from msgspec.structs import replace

from covey.app.context import Context
from covey.core.driving.schedule import unmet_needs
from covey.core.stages import Stage, Trigger
from covey.core.task import Task, moved
from covey.core.text import listed


def stacked(ctx: Context, task: Task) -> Task:
    """For a task that has no branch yet: where that starts, and on which heads."""
    if task.start is not None or not (heads := _heads(ctx, task, landed=False)):
        return task
    commit = _joined(ctx, ctx.base_head(), heads)
    if commit is None:
        return replace(task, needs_landed=True)
    return replace(task, built_on=heads, footing=commit)


def restack(ctx: Context, task: Task) -> Task:
    """Held while a task under it is being worked on; then given that one's new head to merge."""
    tasks = {each.name: each for each in ctx.store.tasks()}
    heads = _heads(ctx, task, landed=True)
    commit = None if unmet_needs(task, tasks) else _joined(ctx, ctx.base_head(), heads)
    if commit is None:
        unmet = unmet_needs(task, tasks)
        held = moved(
            task, Trigger.HOLD, f"it waits for {listed(unmet or heads)}, which it builds on"
        )
        return replace(held, waits_for_needs=True, needs_landed=not unmet)
    # A head that was rewritten counts as an ancestor, so that what it dropped goes here too.
    dropped = [old for old in task.built_on.values() if not ctx.history.contains(commit, old)]
    if dropped:
        commit = ctx.merger.commit(
            f"{commit}^{{tree}}", [commit, *dropped], "Replace earlier heads\n"
        )
    task = replace(task, built_on=heads, footing=commit, waits_for_needs=False, merge_first=commit)
    task = moved(task, Trigger.HOLD) if task.stage is not Stage.HELD else task
    return moved(task, Trigger.RETRY, f"restacked on {listed(heads)}")


def own_base(ctx: Context, task: Task) -> str:
    """The commit against which only the task's own changes show."""
    base = ctx.base_head()
    below = (ctx.store.find(name) for name in task.built_on)
    unlanded = any(each is not None and each.stage is not Stage.LANDED for each in below)
    return task.footing if task.footing and unlanded else base


def _heads(ctx: Context, task: Task, *, landed: bool) -> dict[str, str]:
    needs = filter(None, map(ctx.store.find, task.needs))
    return {
        need.name: need.judged
        for need in needs
        if need.judged
        and (need.stage is not Stage.LANDED or (landed and need.name in task.built_on))
    }


def _joined(ctx: Context, commit: str, heads: dict[str, str]) -> str | None:
    """None if they conflict."""
    for name, head in heads.items():
        if (need := ctx.store.find(name)) and need.stage is Stage.LANDED:
            continue
        if ctx.history.contains(head, commit):
            commit = head
        elif not ctx.history.contains(commit, head):
            from covey.app.specs.record import merge_ticks

            merged = merge_ticks(ctx, commit, head, [need.spec.path] if need and need.spec else [])
            if merged.conflicts:
                return None
            commit = ctx.merger.commit(merged.tree, [commit, head], f"Merge branch '{name}'\n")
    return commit
