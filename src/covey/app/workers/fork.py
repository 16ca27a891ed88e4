"""A new task from where another stands: its commits, its uncommitted work and its conversation."""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from msgspec.structs import replace

from covey.agents.catalog import dialect_of
from covey.app.context import Context
from covey.app.setup.agents import runnable_agent
from covey.app.setup.trust import require_trust
from covey.app.tasks.create import check_assignment, check_names, draft
from covey.app.tasks.guests import guests
from covey.app.tasks.includes import ensure_workplace
from covey.app.tasks.ownership import own_if_free, own_name
from covey.app.tasks.worktree import sound_worktree
from covey.app.workers.environment import worker_environment
from covey.app.workers.launch import as_last_heard
from covey.app.workers.sandbox import collect_commits
from covey.app.workers.start import revive
from covey.core.errors import CoveyError, UsageError
from covey.core.task import Included, Task


def fork(
    ctx: Context,
    source_name: str,
    name: str,
    *,
    agent: str | None,
    prompt: str | None,
    options: Mapping[str, str],
    headless: bool,
) -> Task:
    """The source runs on undisturbed. A headless fork is queued for `covey go`."""
    require_trust(ctx)
    source = ctx.store.task(source_name)
    agent = agent or source.agent
    options = {**(source.options if agent == source.agent else {}), **options}
    if headless and prompt is None:
        raise UsageError("a headless fork needs a prompt", "give --prompt or --prompt-file")
    if not headless:
        ctx.terminal.check()
    check_assignment(ctx, agent, prompt, options, headless=headless)
    check_names(ctx, [name])
    taken = CoveyError(f"{name} exists already", "a fork needs a new branch name")
    if ctx.store.find(name) or ctx.history.head(name):
        raise taken
    with own_if_free(ctx, source_name) as free:
        if free is not None:
            collect_commits(ctx, free)

    task = draft(name, agent, prompt, headless=headless, options=options)
    seeds = {str(other.place.home): _seed(other, guest) for other, guest in guests(ctx, source)}
    task = replace(
        _with_conversation(ctx, task, as_last_heard(ctx, source)),
        seed=_seed(ctx, source),
        includes=tuple(Included(repository=path, seed=seed) for path, seed in seeds.items()),
        standing=True,
    )
    with own_name(ctx, name) as existing, ExitStack() as undo:
        if existing is not None:
            raise taken
        undo.callback(ctx.store.forget, ctx.store.save(task, "forked", of=source_name), "abandoned")
        if not headless:
            return revive(ctx, task, undo, rebase=False).task
        task = ensure_workplace(ctx, task, undo)
        undo.pop_all()
        return task


def _seed(ctx: Context, source: Task) -> str:
    path: Path | None = sound_worktree(ctx, source)
    if path is None:
        raise CoveyError(f"{source.name} has no worktree to fork", "start it first")
    return ctx.work.snapshot(path)


def _with_conversation(ctx: Context, task: Task, source: Task) -> Task:
    if not source.conversation.opened:
        return task
    agent = runnable_agent(ctx, task.agent, headless=task.headless)
    if task.agent != source.agent or agent.fork_args is None:
        ctx.notify(f"{task.agent} cannot fork that conversation, so {task.name} gets only the work")
        return task
    dialect, env = dialect_of(agent), worker_environment(ctx, source, agent)
    known = dialect.conversation(source, env)
    if known is None:
        ctx.notify(f"{source.name} has no conversation yet, so {task.name} gets only the work")
        return task
    counted = dialect.spent(known, env) or source.conversation.counted
    return replace(task, conversation=replace(task.conversation, source=known, counted=counted))
