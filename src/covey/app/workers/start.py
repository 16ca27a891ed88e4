"""Interactive workers: starting them, recovering them, and attaching to one."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Literal, NamedTuple

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.parallel import each
from covey.app.setup.agents import choose_agent, runnable_agent
from covey.app.setup.trust import require_trust
from covey.app.tasks.create import check_names, check_prompt_for, draft
from covey.app.tasks.ownership import own, own_name
from covey.app.tasks.worktree import ensure_worktree, sound_worktree
from covey.app.workers.launch import launch
from covey.app.workers.paste import paste_prompt
from covey.app.workers.stop import end_worker, stop_worker
from covey.core.errors import CoveyError
from covey.core.stages import Stage, Trigger
from covey.core.task import Task, moved
from covey.ports.terminal import Surface


class Started(NamedTuple):
    task: Task
    how: Literal["started", "recovered", "running"]


def start(
    ctx: Context, agents: Mapping[str, str | None], prompt: str | None = None
) -> list[Started | CoveyError]:
    """A worker for each branch in `agents`. One that fails is rolled back, and only that one."""
    require_trust(ctx)
    ctx.terminal.check()
    ctx.base_head()
    check_names(ctx, list(agents))
    chosen = {name: _agent_for(ctx, name, agent, prompt) for name, agent in agents.items()}
    return each(ctx, lambda name: _start(ctx, name, chosen[name], prompt), chosen)


def recoverable(ctx: Context) -> list[str]:
    """The interactive tasks that a bare `start` is about."""
    return [
        task.name
        for task in ctx.store.tasks()
        if not task.headless and (task.stage is not Stage.LANDED or task.worker)
    ]


def live_surface(ctx: Context, task: Task) -> Surface | None:
    if task.worker is None or task.headless:
        return None
    surface = ctx.terminal.surfaces(task.worker.server).get(task.worker.launch)
    return surface if surface and surface.alive else None


def surface_to_attach(ctx: Context, names: Sequence[str] = ()) -> Surface | None:
    """The first of these tasks, or of all, that has a live worker."""
    tasks = map(ctx.store.task, names) if names else ctx.store.tasks()
    return next(filter(None, (live_surface(ctx, task) for task in tasks)), None)


def take_over(ctx: Context, name: str) -> Task:
    """Give the task a live pane. A headless one becomes interactive, conversation kept."""
    require_trust(ctx)
    ctx.terminal.check()
    runnable_agent(ctx, ctx.store.task(name).agent, headless=False)
    with own(ctx, name, demand=True) as task:
        if task.headless:
            task = replace(stop_worker(ctx, task), headless=False, feedback=None)
            task = ctx.store.save(moved(task, Trigger.REOPEN), "taken-over")
        return _revive(ctx, task).task


def _agent_for(ctx: Context, name: str, agent: str | None, prompt: str | None) -> str:
    task = ctx.store.find(name)
    if task is not None and task.headless:
        raise CoveyError(
            f"{name} is a headless task", f"`covey go` runs it; `covey attach {name}` takes it over"
        )
    agent = choose_agent(ctx, agent or (task.agent if task else None), headless=False)
    if prompt is not None:
        check_prompt_for(ctx, agent, prompt, headless=False)
    return agent


def _start(ctx: Context, name: str, agent: str, prompt: str | None) -> Started:
    with own_name(ctx, name) as task, ExitStack() as undo:
        if task is None:
            task = ctx.store.save(draft(name, agent, prompt, headless=False))
            undo.callback(ctx.store.forget, task, "abandoned")
        elif agent != task.agent or prompt not in (None, task.prompt):
            task = _reassigned(ctx, task, agent, prompt)
        return _revive(ctx, task, undo)


def _reassigned(ctx: Context, task: Task, agent: str, prompt: str | None) -> Task:
    if live_surface(ctx, task):
        raise CoveyError(
            f"{task.agent} is already running for {task.name}, and was left as it is",
            f"talk to it with `covey attach {task.name}`, or `covey stop {task.name}` first",
        )
    if agent != task.agent:
        fresh = draft(task.name, agent, prompt, headless=False)
        task = replace(task, agent=agent, conversation=fresh.conversation)
    if prompt is not None:
        task = replace(task, prompt=prompt, prompt_sent=False)
    return task


def _revive(ctx: Context, task: Task, outer: ExitStack | None = None) -> Started:
    if live_surface(ctx, task) and sound_worktree(ctx, task):
        return Started(paste_prompt(ctx, task), "running")
    how: Literal["started", "recovered"] = "recovered" if task.conversation.opened else "started"
    with ExitStack() as undo:
        task = ensure_worktree(ctx, end_worker(ctx, task), undo)
        if task.stage is Stage.QUEUED:
            task = moved(task, Trigger.BUILD)
        undo.callback(lambda: end_worker(ctx, ctx.store.task(task.name)))
        task = launch(ctx, task)
        undo.pop_all()
    if outer is not None:
        outer.pop_all()
    return Started(paste_prompt(ctx, task), how)
