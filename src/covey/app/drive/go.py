"""`covey go`: what is checked and queued before the loop runs, and what is kept after."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from covey.app.context import Context
from covey.app.drive.background import awake, in_background
from covey.app.drive.loop import Loop, Scope, Watcher
from covey.app.drive.report import save_report
from covey.app.landing.fetch import freshen_base
from covey.app.setup.agents import agent_pool
from covey.app.setup.tamper import tampered
from covey.app.setup.trust import require_trust
from covey.app.specs.tasks import Selection, queue_specs
from covey.app.tasks.create import add_prompts
from covey.app.tasks.includes import repo_settings
from covey.app.tasks.sync import sync
from covey.app.tidy.upkeep import schedule_upkeep
from covey.app.workers.pause import resume
from covey.app.workers.stop import is_driving
from covey.core.driving.drive import awaits_any_run, is_open
from covey.core.errors import UsageError
from covey.core.task import Task
from covey.wire.report import Report


class Orders(NamedTuple):
    prompts: Sequence[str] = ()
    agent: str | None = None
    options: Mapping[str, str] = {}
    jobs: int | None = None
    land: bool = False
    specs: Selection = Selection()
    tasks: Sequence[str] = ()
    """Queued already, and this run's own."""


class Plan(NamedTuple):
    tasks: list[Task]
    own: list[Task]
    jobs: int
    land: bool
    most_usd: float | None
    """What its tasks can cost before their budgets stop them."""


def plan(ctx: Context, orders: Orders) -> Plan:
    """Queues the new tasks."""
    require_trust(ctx)
    if orders.land and not ctx.config.gates.test:
        raise UsageError(
            "--land needs a test gate, since nobody looks at the work before it lands",
            'set one in .covey/config.toml: [gates] test = "make test"',
        )
    ctx.base_head()
    ctx.history.check_identity()
    if not tampered(ctx):
        freshen_base(ctx)
    sync(ctx)
    own = [*filter(None, map(ctx.store.find, orders.tasks))]
    own += queue_specs(ctx, orders.specs, orders.agent, orders.options)
    own += add_prompts(ctx, orders.prompts, orders.agent, orders.options)
    land = orders.land
    if orders.specs.wanted and not own:  # No spec is open, which must not read as a bare --land.
        own = list(filter(awaits_any_run, ctx.store.tasks()))
        land = land and bool(own)
    tasks = (
        own if own and is_driving(ctx) else [task for task in ctx.store.tasks() if is_open(task)]
    )
    settings = ctx.config.go
    limits = (settings.budget.usd, settings.task_budget.usd * len(tasks))
    jobs = 1 if repo_settings(ctx).singleton else orders.jobs or settings.jobs
    return Plan(tasks, own, jobs, land, min(filter(None, limits), default=None))


def go(ctx: Context, run: Plan, watcher: Watcher = lambda tasks, events: None) -> Report:
    """Drive every headless task; or, if another `go` does, follow this one's own."""
    resume(ctx)
    approved = {task.id for task in run.own or run.tasks} if run.land else None
    scope = Scope("drive", {task.id for task in run.tasks}, approved)
    with awake(ctx):
        Loop(ctx, scope, run.jobs, agent_pool(ctx, run.jobs), watcher).run()
    if not ctx.stopping.is_set():
        schedule_upkeep(ctx)
    return save_report(ctx, scope)


def detach(ctx: Context, run: Plan) -> None:
    own = (f"--task={task.name}" for task in run.own)
    in_background(ctx, "go", f"--jobs={run.jobs}", *(["--land"] if run.land else []), *own)


def supervise(ctx: Context) -> None:
    """For as long as a supervised worker runs. It starts no headless task."""
    require_trust(ctx)
    Loop(ctx, Scope("supervise", set(), None), 0, {}, lambda tasks, events: None).run()
