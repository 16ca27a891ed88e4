"""The environment of a worker."""

from pathlib import Path

from covey.app.context import Context
from covey.app.environment import environment_in
from covey.app.tasks.guests import guests
from covey.core.checkouts.includes import variable
from covey.core.config.agent import Agent
from covey.core.task import Task

_GITHUB_TOKENS = ("GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")


def worker_environment(ctx: Context, task: Task, agent: Agent) -> dict[str, str]:
    env = environment_in(ctx, Path(str(task.worktree))) | task.variables
    if task.headless:
        empty = ctx.folder.scratch / task.id / "gh"
        empty.mkdir(0o700, parents=True, exist_ok=True)
        env = {name: value for name, value in env.items() if name not in _GITHUB_TOKENS}
        env["GH_CONFIG_DIR"] = str(empty)
    env |= agent.env
    if ctx.config.supervisor.strict_branch_guard:
        for owner, each in [(ctx, task), *guests(ctx, task)]:
            path = Path(str(each.worktree))
            branch = (ctx.work.position(path)[1] or ctx.base) if each.in_place else each.name
            env |= owner.guard.variables(path, branch, owner.base, env)
    return env | {
        "COVEY_TASK": task.name,
        "COVEY_PHASE": task.phase,
        "COVEY_WORKTREE": str(task.worktree),
        **{variable(Path(each.repository)): str(each.worktree) for each in task.includes},
    }
