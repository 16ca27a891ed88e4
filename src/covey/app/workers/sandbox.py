"""Workers in the sandbox."""

from collections.abc import Sequence
from pathlib import Path

from covey.app.context import Context
from covey.core.config.agent import Agent
from covey.core.job import Command
from covey.core.task import Task


def is_sandboxed(ctx: Context, agent: Agent) -> bool:
    return False


def confined(
    ctx: Context, task: Task, agent: Agent, command: Command, *, shared: Sequence[Path]
) -> Command:
    """The command that runs `command` in the sandbox. It can also use the `shared` paths."""
    return command


def collect_commits(ctx: Context, task: Task) -> None:
    """Bring a sandboxed worker's commits onto the real branch. The caller owns the task."""


def commit_leftovers(ctx: Context, task: Task, message: str) -> None:
    ctx.work.commit_all(Path(str(task.worktree)), message)
