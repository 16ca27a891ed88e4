"""`covey go`: read the store, decide, start effects, and sleep until something changes."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from typing import NamedTuple

from covey.app.context import Context
from covey.app.drive.effects import perform
from covey.app.landing.fetch import freshen_base
from covey.app.setup.trust import require_trust
from covey.app.tasks.create import add_prompts
from covey.app.tasks.includes import repo_settings
from covey.app.tasks.sync import sync
from covey.app.tidy.upkeep import schedule_upkeep
from covey.app.workers.pause import is_paused, resume
from covey.core.drive import Effect, Land, State, decide, unfinished
from covey.core.errors import UsageError
from covey.core.event import Event
from covey.core.stages import Stage
from covey.core.task import Task

_AT_REST = (Stage.LANDED, Stage.FAILED, Stage.HELD)
_MOST_THREADS = 4096


class Report(NamedTuple):
    tasks: list[Task]
    ok: bool
    interrupted: bool


Watcher = Callable[[Sequence[Task], Sequence[Event]], None]
"""Is given the run's tasks, and the events since its last call."""


class Orders(NamedTuple):
    prompts: Sequence[str] = ()
    agent: str | None = None
    options: Mapping[str, str] = {}
    jobs: int | None = None
    land: bool = False


def go(ctx: Context, orders: Orders, watcher: Watcher = lambda tasks, events: None) -> Report:
    """Drive every headless task; or, if another `go` does, add these prompts and follow them."""
    require_trust(ctx)
    if orders.land and not ctx.config.gates.test:
        raise UsageError(
            "--land needs a test gate, since nobody looks at the work before it lands",
            'set one in .covey/config.toml: [gates] test = "make test"',
        )
    ctx.base_head()
    ctx.history.check_identity()
    freshen_base(ctx)
    sync(ctx)
    resume(ctx)
    loop = _Loop(
        ctx,
        1 if repo_settings(ctx).singleton else orders.jobs or ctx.config.go.jobs,
        orders.land,
        watcher,
    )
    report = loop.run(lambda: add_prompts(ctx, orders.prompts, orders.agent, orders.options))
    if not report.interrupted:
        schedule_upkeep(ctx)
    return report


class _Loop:
    def __init__(self, ctx: Context, jobs: int, land: bool, watcher: Watcher) -> None:
        self._ctx, self._jobs, self._land, self._watcher = ctx, jobs, land, watcher
        self._seen = ctx.store.last_event()
        self._running: dict[Future[None], Effect] = {}
        self._set_aside: dict[str, Task] = {}
        self._driving = False
        self._watched: set[str] = set()
        self._approved: set[str] = set()

    def run(self, add: Callable[[], list[Task]]) -> Report:
        ctx = self._ctx
        with ExitStack() as stack:
            stack.callback(ctx.store.bell.ring)
            listener = stack.enter_context(ctx.store.bell.listen())
            drive = stack.enter_context(ExitStack())
            pool = stack.enter_context(ThreadPoolExecutor(_MOST_THREADS))
            stack.push(self._stop_on_error)
            self._try_to_drive(drive)
            own = add()
            found = _open(ctx.store.tasks()) if self._driving or not own else own
            self._watched = {task.id for task in found}
            self._approved = {task.id for task in own or found}
            while self._step(pool):
                # The driver rings when it ends, but not when it is killed.
                listener.wait(None if self._driving else 0.5)
                self._try_to_drive(drive)
        tasks = [task for task in ctx.store.tasks() if task.id in self._watched]
        return Report(tasks, all(map(self._arrived, tasks)), ctx.stopping.is_set())

    def _step(self, pool: ThreadPoolExecutor) -> bool:
        """False when there is nothing left to wait for."""
        ctx = self._ctx
        self._reap()
        tasks, events = ctx.store.tasks(), ctx.store.events(self._seen)
        if self._driving:
            self._watched.update(task.id for task in _open(tasks))
            self._approved.update(task.id for task in _open(tasks) if task.standing)
        self._seen = events[-1].seq if events else self._seen
        self._watcher([task for task in tasks if task.id in self._watched], events)
        if any(event.type == "stop" for event in events):
            ctx.stopping.set()
        if any(event.type == "base" for event in events):
            self._set_aside.clear()
        if ctx.stopping.is_set():
            return bool(self._running)
        for effect in decide(self._state(tasks)):
            future = pool.submit(perform, ctx, effect)
            self._running[future] = effect
            future.add_done_callback(lambda _: ctx.store.bell.ring())
        watched = {task.name for task in tasks if task.id in self._watched}
        return bool(self._running or watched & unfinished(self._state(tasks)))

    def _state(self, tasks: Sequence[Task]) -> State:
        return State(
            tasks=tasks,
            running=list(self._running.values()),
            jobs=self._jobs,
            driving=self._driving,
            paused=is_paused(self._ctx),
            to_land=frozenset(t.name for t in tasks if self._land and t.id in self._approved),
            set_aside=self._set_aside,
        )

    def _reap(self) -> None:
        for future in [future for future in self._running if future.done()]:
            effect = self._running.pop(future)
            future.result()
            for task in map(self._ctx.store.find, effect.tasks if isinstance(effect, Land) else ()):
                if task is not None and task.stage in (Stage.READY, Stage.APPROVED):
                    self._set_aside[task.name] = task

    def _try_to_drive(self, drive: ExitStack) -> None:
        if not self._driving and not self._ctx.stopping.is_set():
            drive.close()
            self._driving = drive.enter_context(self._ctx.folder.lock("drive").hold(wait=False))

    def _stop_on_error(self, kind: object, *_: object) -> None:
        if kind is not None:
            self._ctx.stopping.set()

    def _arrived(self, task: Task) -> bool:
        if self._land and task.id in self._approved:
            return task.stage is Stage.LANDED
        return task.stage in (Stage.READY, Stage.APPROVED, Stage.LANDED)


def _open(tasks: Sequence[Task]) -> list[Task]:
    return [task for task in tasks if task.headless and task.stage not in _AT_REST]
