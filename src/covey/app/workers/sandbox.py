"""Workers in the sandbox, and the commands that run what they wrote."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.setup.trust import untrusted
from covey.app.tasks.guests import guests
from covey.core.config.agent import Agent
from covey.core.config.sandbox import AgentSandbox, Sandbox, combined
from covey.core.errors import UsageError
from covey.core.job import Command, Job
from covey.core.task import Task
from covey.ports.sandbox import Mount


def _policy(ctx: Context, own: AgentSandbox) -> Sandbox:
    return combined(ctx.config.sandbox, own, ctx.config.permissions)


def is_sandboxed(ctx: Context, agent: Agent) -> bool:
    """For a launch. Warns if the agent is an exception."""
    enabled = bool(_policy(ctx, agent.sandbox).enabled)
    if not enabled and (agent.sandbox.disabled or _policy(ctx, AgentSandbox()).enabled):
        name = agent.display_name or Path(agent.program[0]).name
        ctx.notify(f"warning: the sandbox is off for {name}, so it runs with all your rights")
    return enabled


def confined(
    ctx: Context,
    task: Task,
    agent: Agent,
    command: Command,
    *,
    shared: Sequence[Path],
    sockets: Sequence[Path] = (),
) -> Command:
    """The command that runs `command` in the sandbox. It can also use the `shared` paths.

    It cannot write the folders of `sockets`, or it could listen there for other workers' tokens.
    """
    policy, mounts = _policy(ctx, agent.sandbox), list[Mount]()
    for owner, each in [(ctx, task), *guests(ctx, task)]:
        worktree = Path(str(each.worktree))
        if worktree == owner.place.main:
            raise UsageError(
                f"{task.name} works in the main checkout, which the sandbox keeps agents out of",
                f"give it a worktree, or set agents.{task.agent}.sandbox.disabled = true",
            )
        owner.sandbox.enclose(each.id, worktree, each.name, policy, command.env)
        mounts += owner.sandbox.mounts(worktree)
    mounts += [Mount(path, "write") for path in shared]
    mounts += [Mount(path, "connect") for path in sockets]
    return ctx.sandbox.confine(command, policy, mounts, agent.program)


def confines_commands(ctx: Context) -> bool:
    """Whether gates, `setup` and hooks are confined: a confined agent may have written them."""
    own = (agent.sandbox for agent in ctx.config.agents.values())
    return any(_policy(ctx, each).enabled for each in (AgentSandbox(), *own))


def may_run_hooks(ctx: Context, commit: str) -> bool:
    """Outside the sandbox, in a checkout of `commit`. A hook may be, or run, a tracked file."""
    return not confines_commands(ctx) or ctx.history.contains(ctx.base_head(), commit)


def confined_job(ctx: Context, job: Job) -> Job:
    """For a command of the user's in a gate checkout, or in a worktree that is enclosed."""
    policy = _policy(ctx, AgentSandbox())
    command = ctx.sandbox.confine(job, policy, ctx.sandbox.mounts(Path(job.cwd)), ())
    return replace(job, argv=command.argv, env=command.env)


def enclose_early(ctx: Context, task: Task) -> None:
    """A fork's worktree, or a rebuilt one, holds an agent's work before its first launch."""
    agent, path = ctx.config.agents.get(task.agent), Path(str(task.worktree))
    if agent is None or not (policy := _policy(ctx, agent.sandbox)).enabled:
        return
    if ctx.sandbox.encloses(path):
        return
    head, _ = ctx.work.position(path)
    if not ctx.history.contains(ctx.base_head(), head) or ctx.work.edits(path).changed:
        names = [name for name in ctx.env if not name.startswith(("GH_", "GITHUB_"))]
        ctx.sandbox.enclose(task.id, path, task.name, policy, names)


def collect_commits(ctx: Context, task: Task, *, ended: bool = False) -> None:
    """Bring a sandboxed worker's commits onto the real branch."""
    for owner, each in [(ctx, task), *guests(ctx, task)]:
        if each.id in owner.sandbox.enclosed():
            owner.sandbox.exchange([each.id], ended=ended)


def commit_leftovers(ctx: Context, task: Task, message: str) -> None:
    """Its worker has ended."""
    collect_commits(ctx, task, ended=True)
    ctx.work.commit_all(Path(str(task.worktree)), message)


def release_if_unwanted(ctx: Context, task: Task) -> None:
    """Once the user has turned the sandbox off, the next worker needs the real git folder."""
    if task.id not in ctx.sandbox.enclosed() or task.host is not None:
        return
    with suppress(UsageError):  # A broken config must not keep a worker from being stopped.
        agent = ctx.config.agents.get(task.agent)
        if agent and not untrusted(ctx) and not _policy(ctx, agent.sandbox).enabled:
            for owner, each in [*guests(ctx, task), (ctx, task)]:
                owner.sandbox.release(each.id)


def sweep(ctx: Context) -> None:
    """A private git folder stays for as long as its worktree could come back from the trash."""

    def wanted() -> set[str]:
        with ctx.store.transaction():
            trashed = (each.task for each in ctx.store.removals.all() if each.trashed)
            return {task.id for task in [*ctx.store.tasks(), *trashed]}

    ctx.sandbox.sweep(wanted)
