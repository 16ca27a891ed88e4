"""Holding a headless task back, and letting it go on."""

import time

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.tasks.ownership import own
from covey.app.workers.stop import suspend_worker
from covey.core.errors import CoveyError
from covey.core.stages import Stage, Trigger, after
from covey.core.task import Task, moved


def hold(ctx: Context, name: str) -> Task:
    """Nothing moves it until `retry`. Its approval, if any, is withdrawn."""
    after(ctx.store.task(name).stage, Trigger.HOLD)
    with own(ctx, name, demand=True) as task:
        if task.headless:
            task = suspend_worker(ctx, task)
        return ctx.store.save(moved(task, Trigger.HOLD, f"`covey task retry {name}` goes on"))


def retry(ctx: Context, name: str) -> Task:
    """With a fresh set of fix rounds. Work that was finished is checked, not built again."""
    if (stage := ctx.store.task(name).stage) not in (Stage.FAILED, Stage.HELD):
        raise CoveyError(f"{name} is {stage}", "only a failed or held task can be retried")
    with own(ctx, name) as task:
        task = replace(moved(task, Trigger.RETRY), rounds=0, budget_since=time.time())
        if not task.headless:
            task = moved(task, Trigger.REOPEN)
        elif task.built and (task.feedback, task.merge_first, task.worker) == (None, None, None):
            task = moved(task, Trigger.CHECK)
        return ctx.store.save(task)
