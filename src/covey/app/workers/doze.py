"""`idle_timeout`: ending a worker that nobody uses, in a way that mail can undo."""

import json
from contextlib import ExitStack

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.tasks.ownership import own_if_free
from covey.app.workers.line import environment_file
from covey.app.workers.start import revive
from covey.app.workers.stop import stop_worker


def doze(ctx: Context, name: str, launch: str) -> None:
    with own_if_free(ctx, name) as task:
        if task is None or task.worker is None or task.worker.launch != launch:
            return
        presence, file = ctx.store.presence(task), environment_file(ctx, launch)
        if presence is not None and presence.activity == "idle" and file.exists():
            file.rename(environment_file(ctx, task.id))
            task = stop_worker(ctx, task)
            ctx.store.save(replace(task, dozing=True), "dozing")


def wake(ctx: Context, name: str) -> None:
    """With the environment of the command that launched it, not the broker's."""
    with own_if_free(ctx, name) as task, ExitStack() as undo:
        if task is not None and task.dozing:
            env = json.loads(environment_file(ctx, task.id).read_text())
            revive(ctx.with_environment(env), task, undo, rebase=False)
