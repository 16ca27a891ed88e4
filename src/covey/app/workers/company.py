"""Which workers are alive, and which may not run beside another."""

from collections.abc import Iterator
from contextlib import contextmanager

from covey.app.context import Context
from covey.app.tasks.includes import repo_settings
from covey.core.errors import CoveyError
from covey.core.task import Task
from covey.ports.terminal import Surface


def live_surface(ctx: Context, task: Task) -> Surface | None:
    if task.worker is None or task.headless:
        return None
    surface = ctx.terminal.surfaces(task.worker.server).get(task.worker.launch)
    return surface if surface and surface.alive else None


def is_alive(ctx: Context, task: Task) -> bool:
    if task.worker is not None and task.headless:
        return ctx.runner.running(task.worker.launch)
    return live_surface(ctx, task) is not None


@contextmanager
def admitted(ctx: Context, task: Task) -> Iterator[None]:
    """Launch inside this, so that two commands cannot both find themselves alone."""
    repo = repo_settings(ctx)
    if not repo.singleton and (repo.allow_concurrent or not task.in_place):
        yield
        return
    with ctx.folder.lock("alone").hold():
        for other in ctx.store.tasks():
            if other.id != task.id and (repo.singleton or other.in_place) and is_alive(ctx, other):
                rule = "is a singleton" if repo.singleton else "does not set allow_concurrent"
                raise CoveyError(
                    f"{other.name} is running, and this repository {rule}",
                    f"end it first with `covey stop {other.name}`",
                )
        yield
