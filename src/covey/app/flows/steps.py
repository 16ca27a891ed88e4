"""What the headless loop and the gates ask of a task's flow."""

from covey.app.context import Context
from covey.core.stages import Trigger
from covey.core.task import Task, moved


def leave_the_queue(ctx: Context, task: Task) -> Task:
    """Into its first step; or, after a retry, the one that it had got to."""
    return moved(task, Trigger.BUILD)


def step_prompt(ctx: Context, task: Task, *, resumed: bool) -> str:
    return task.prompt or ""


def after_step(ctx: Context, task: Task) -> Task | None:
    """A phase has ended well and is committed. None if that was the build, or a fix round."""
    return None


def frozen_problem(ctx: Context, task: Task, head: str) -> str | None:
    return None


def spec_test_commands(ctx: Context, task: Task) -> list[str]:
    """They run with the test gate."""
    return []
