"""One owner at a time: an effect on a task needs its lock, and starts by repairing the last one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from covey.app.context import Context
from covey.core.errors import CoveyError, Interrupted
from covey.core.stages import Stage
from covey.core.task import Task
from covey.store.locks import Lock


def task_lock(ctx: Context, name: str) -> Lock:
    return ctx.folder.lock(f"task {name}")


@contextmanager
def own_name(ctx: Context, name: str, *, demand: bool = False) -> Iterator[Task | None]:
    """Yields the task of that name, if any. With `demand` its holder is asked to let go."""
    lock = task_lock(ctx, name)
    with lock.demand() if demand else lock.hold():
        yield _repaired(ctx, name)


@contextmanager
def own(ctx: Context, name: str, *, demand: bool = False) -> Iterator[Task]:
    ctx.store.task(name)
    with own_name(ctx, name, demand=demand):
        yield ctx.store.task(name)


@contextmanager
def own_unrepaired(ctx: Context, name: str) -> Iterator[Task | None]:
    """For what has to be put right before an intent can be."""
    with task_lock(ctx, name).demand():
        yield ctx.store.find(name)


@contextmanager
def own_if_free(ctx: Context, name: str) -> Iterator[Task | None]:
    with task_lock(ctx, name).hold(wait=False) as taken:
        yield _repaired(ctx, name) if taken else None


def honour_requests(ctx: Context, name: str | None = None) -> Callable[[], None]:
    """For a holder to call while it waits: raises when it should let go."""
    lock = None if name is None else task_lock(ctx, name)

    def check() -> None:
        if ctx.stopping.is_set() or (lock is not None and lock.wanted()):
            raise Interrupted

    return check


def refuse_if_at_work(ctx: Context, task: Task) -> None:
    """Rather than wait, perhaps for an hour, behind a headless agent."""
    if task.headless and task.worker is not None:
        if not ctx.runner.running(task.worker.launch):
            retry = f"`covey task retry {task.name}`, then " if task.stage is Stage.HELD else ""
            raise CoveyError(
                f"{task.agent} has ended, but its work on {task.name} is not collected yet",
                f"run {retry}`covey go`, or take over with `covey attach {task.name}`",
            )
        raise CoveyError(
            f"{task.agent} is still working on {task.name}",
            f"let `covey go` finish it, or end it with `covey stop {task.name}`",
        )


def _repaired(ctx: Context, name: str) -> Task | None:
    task = ctx.store.find(name)
    if task is None or task.intent is None:
        return task
    from covey.app.tasks.intents import carry_on

    return carry_on(ctx, task)
