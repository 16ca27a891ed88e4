"""Carrying out what the drive loop decided. Each effect runs on a thread of its own."""

from covey.app.context import Context
from covey.app.gates.check import check_owned
from covey.app.landing.approve import approve_in_advance, approved_entries
from covey.app.landing.land import land
from covey.app.tasks.ownership import honour_requests, own_name
from covey.app.tasks.sync import follow_branch
from covey.app.workers.headless import run_phase
from covey.app.workers.stop import end_worker
from covey.core.drive import Check, Effect, Land, Work
from covey.core.errors import CoveyError, Interrupted
from covey.core.stages import WORKING, Stage, Trigger
from covey.core.task import moved


def perform(ctx: Context, effect: Effect) -> None:
    if isinstance(effect, Land):
        _land(ctx, effect)
    else:
        _advance(ctx, effect)


def _advance(ctx: Context, effect: Work | Check) -> None:
    """The task may have changed since the decision, so that is looked at again under its lock."""
    (name,) = effect.tasks
    with own_name(ctx, name) as task:
        if task is None or not task.headless:
            return
        try:
            honour_requests(ctx, name)()
            if isinstance(effect, Work) and task.stage in WORKING:
                run_phase(ctx, task)
            elif isinstance(effect, Check) and task.stage is Stage.CHECKING:
                check_owned(ctx, task)
        except Interrupted:
            pass
        except CoveyError as error:
            # A Ctrl-C also reaches the git commands that have the terminal.
            if not ctx.stopping.is_set():
                task = end_worker(ctx, ctx.store.task(name))
                ctx.store.save(moved(task, Trigger.FAIL, str(error)))


def _land(ctx: Context, effect: Land) -> None:
    tasks = []
    for name in effect.tasks:
        with own_name(ctx, name) as task:
            if task is not None:
                tasks.append(approve_in_advance(ctx, follow_branch(ctx, task)))
    try:
        if entries := approved_entries(tasks):
            land(ctx, entries)
    except CoveyError as error:
        if not ctx.stopping.is_set():
            ctx.notify(f"cannot land {', '.join(effect.tasks)}: {error}")
