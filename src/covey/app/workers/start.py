"""Interactive workers: starting them, recovering them, and attaching to one."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Literal, NamedTuple

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.drive.background import ensure_supervisor
from covey.app.landing.fetch import freshen_base
from covey.app.parallel import each
from covey.app.setup.agents import runnable_agent
from covey.app.setup.trust import require_trust
from covey.app.tasks.create import draft
from covey.app.tasks.includes import ensure_workplace
from covey.app.tasks.ownership import own, own_name
from covey.app.tasks.rebase import rebase_onto_base, undo_rebase
from covey.app.tasks.worktree import sound_worktree
from covey.app.tidy.upkeep import schedule_upkeep
from covey.app.workers.company import live_surface
from covey.app.workers.launch import launch
from covey.app.workers.paste import paste_prompt
from covey.app.workers.pause import resume
from covey.app.workers.plan import Wish
from covey.app.workers.stop import end_worker, stop_worker
from covey.core.errors import CoveyError
from covey.core.stages import Stage, Trigger
from covey.core.task import Task, moved
from covey.ports.terminal import Surface


class Started(NamedTuple):
    task: Task
    how: Literal["started", "recovered", "running"]


def start(ctx: Context, wishes: Sequence[Wish]) -> list[Started | CoveyError]:
    """Each worker starts once its own worktree is ready. One that fails is rolled back alone."""
    require_trust(ctx)
    ctx.terminal.check()
    resume(ctx)
    freshen_base(ctx)
    results = each(ctx, lambda wish: _start(ctx, wish), wishes)
    for wish, result in zip(wishes, results, strict=True):
        if isinstance(result, CoveyError) and not result.cause.startswith(f"{wish.name} "):
            result.cause = f"{wish.name}: {result.cause}"
    ensure_supervisor(ctx)
    schedule_upkeep(ctx)
    return results


def recoverable(ctx: Context) -> list[Wish]:
    """What a bare `start` is about."""
    return [
        Wish(task.name, task.agent, in_place=task.in_place)
        for task in ctx.store.tasks()
        if not task.headless and not task.host and (task.stage is not Stage.LANDED or task.worker)
    ]


def surface_to_attach(ctx: Context, names: Sequence[str] = ()) -> Surface | None:
    """The first of these tasks, or of all, that has a live worker."""
    tasks = map(ctx.store.task, names) if names else ctx.store.tasks()
    return next(filter(None, (live_surface(ctx, task) for task in tasks)), None)


def take_over(ctx: Context, name: str) -> Task:
    """Give the task a live pane. A headless one becomes interactive, conversation kept."""
    require_trust(ctx)
    ctx.terminal.check()
    runnable_agent(ctx, ctx.store.task(name).agent, headless=False)
    with own(ctx, name, demand=True) as task, ExitStack() as undo:
        if task.headless:
            task = replace(stop_worker(ctx, task), headless=False, feedback=None)
            task = ctx.store.save(moved(task, Trigger.REOPEN), "taken-over")
        return revive(ctx, task, undo, rebase=False).task


def _start(ctx: Context, wish: Wish) -> Started:
    with own_name(ctx, wish.name) as task, ExitStack() as undo:
        if task is None:
            task = draft(wish.name, wish.agent, wish.prompt, headless=False, options=wish.options)
            if wish.in_place:
                task = replace(task, in_place=True, worktree=str(ctx.place.main))
            task = replace(
                task, spec=wish.spec, files=wish.files, supervised=ctx.config.supervisor.enabled
            )
            undo.callback(ctx.store.forget, ctx.store.save(task), "abandoned")
        elif (
            wish.agent != task.agent
            or wish.prompt not in (None, task.prompt)
            or not wish.options.items() <= task.options.items()
        ):
            task = _reassigned(ctx, task, wish)
        if wish.supervise not in (None, task.supervised):
            task = ctx.store.save(replace(task, supervised=bool(wish.supervise)))
        return revive(ctx, task, undo, rebase=wish.rebase)


def _reassigned(ctx: Context, task: Task, wish: Wish) -> Task:
    if live_surface(ctx, task):
        raise CoveyError(
            f"{task.agent} is already running for {task.name}, and was left as it is",
            f"talk to it with `covey attach {task.name}`, or `covey stop {task.name}` first",
        )
    if wish.agent != task.agent:
        fresh = draft(task.name, wish.agent, None, headless=False)
        task = replace(task, agent=wish.agent, conversation=fresh.conversation, options={})
    if wish.prompt is not None:
        task = replace(task, prompt=wish.prompt, prompt_sent=False)
    return replace(task, options={**task.options, **wish.options})


def revive(ctx: Context, task: Task, undo: ExitStack, *, rebase: bool) -> Started:
    if live_surface(ctx, task) and sound_worktree(ctx, task):
        return Started(paste_prompt(ctx, task), "running")
    how: Literal["started", "recovered"] = "recovered" if task.conversation.opened else "started"
    task = ensure_workplace(ctx, end_worker(ctx, task), undo)
    if task.stage is Stage.QUEUED:
        task = moved(task, Trigger.BUILD)
    # Not once it has been checked or approved: a new head would void that.
    if rebase and task.stage is Stage.BUILDING:
        task = _rebased(ctx, task, undo)
    undo.callback(lambda: end_worker(ctx, ctx.store.task(task.name)))
    task = launch(ctx, task)
    undo.pop_all()
    return Started(paste_prompt(ctx, task), how)


def _rebased(ctx: Context, task: Task, undo: ExitStack) -> Task:
    rebased, obstacle = rebase_onto_base(ctx, task)
    if obstacle:
        ctx.notify(f"{task.name} was not rebased onto {ctx.base}: {obstacle}")
    if rebased.rebased == task.rebased:
        return rebased
    ctx.notify(f"{task.name} was rebased onto {ctx.base}; `covey restore {task.name}` undoes it")
    undo.callback(undo_rebase, ctx, rebased)
    return ensure_workplace(ctx, rebased, undo)  # The lockfiles may have changed.
