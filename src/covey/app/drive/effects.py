"""Carrying out what the drive loop decided. Each effect runs on a thread of its own."""

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.drive.escalate import escalate
from covey.app.drive.supervise import check_turn
from covey.app.gates.check import check_owned
from covey.app.landing.approve import approve_in_advance, approved_entries
from covey.app.landing.land import land
from covey.app.setup.tamper import held_if_tampered
from covey.app.tasks.ownership import honour_requests, own_name
from covey.app.tasks.stacking import restack
from covey.app.tasks.sync import follow_branch
from covey.app.workers.headless import run_phase
from covey.app.workers.stop import end_worker
from covey.core.driving.drive import Check, Effect, Escalate, Land, Restack, Work, is_open
from covey.core.errors import CoveyError, Interrupted
from covey.core.stages import WORKING, Stage, Trigger
from covey.core.task import Task, moved


def perform(ctx: Context, effect: Effect) -> None:
    try:
        if isinstance(effect, Land):
            _land(ctx, effect)
        elif isinstance(effect, Escalate):
            escalate(ctx, effect.item)
        else:
            _advance(ctx, effect)
    except CoveyError as error:
        # A Ctrl-C also reaches the git commands that have the terminal.
        if not ctx.stopping.is_set() and not isinstance(error, Interrupted):
            ctx.notify(f"{', '.join(effect.tasks) or 'the orchestrator'}: {error}")


def _advance(ctx: Context, effect: Work | Check | Restack) -> None:
    (name,) = effect.tasks
    with own_name(ctx, name) as task:
        honour_requests(ctx, name)()
        if task is not None and not task.headless and isinstance(effect, Check):
            check_turn(ctx, task)
        elif task is not None and task.headless:
            try:
                _advance_headless(ctx, task, effect)
            except CoveyError as error:
                if ctx.stopping.is_set() or isinstance(error, Interrupted):
                    raise
                task = end_worker(ctx, ctx.store.task(name))
                ctx.store.save(moved(task, Trigger.FAIL, str(error)))


def _advance_headless(ctx: Context, task: Task, effect: Work | Check | Restack) -> None:
    """The task may have changed since the decision, so its stage is looked at again."""
    if isinstance(effect, Work) and task.stage in WORKING:
        run_phase(ctx, task, effect.agent)
    elif isinstance(effect, Check) and task.stage is Stage.CHECKING:
        if held := held_if_tampered(ctx, task):
            ctx.store.save(held)
        else:
            check_owned(ctx, task)
    elif isinstance(effect, Restack) and is_open(task):
        ctx.store.save(restack(ctx, task))


def _land(ctx: Context, effect: Land) -> None:
    tasks = []
    for name in effect.tasks:
        with own_name(ctx, name) as task:
            if task is not None and task.stage in (Stage.READY, Stage.APPROVED):
                if held := held_if_tampered(ctx, task):
                    ctx.store.save(held)
                else:
                    tasks.append(_approved_if_tested(ctx, follow_branch(ctx, task)))
    if entries := approved_entries(tasks):
        land(ctx, entries)


def _approved_if_tested(ctx: Context, task: Task) -> Task:
    """A command that names the change does not run for a task without a spec."""
    tests = (command for gate, command in ctx.config.gate_commands if gate == "test")
    if task.stage is not Stage.READY or task.spec or any("{{CHANGE_ID}}" not in t for t in tests):
        return approve_in_advance(ctx, task)
    reason = f"it has no spec, so no test gate ran for it; see `covey diff {task.name}`"
    return ctx.store.save(replace(task, reason=reason), "waiting", reason=reason)
