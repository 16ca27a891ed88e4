"""The drive loop: read the store, decide, start effects, and sleep until something changes."""

import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from typing import Literal, NamedTuple

from covey.app.context import Context
from covey.app.drive.corrections import note_corrections
from covey.app.drive.effects import perform
from covey.app.drive.escalate import open_questions
from covey.app.drive.supervise import is_supervising, turned
from covey.app.workers.budget import run_overspent
from covey.app.workers.limits import parked
from covey.app.workers.pause import is_paused
from covey.core.driving.drive import (
    Effect,
    Land,
    State,
    awaits_any_run,
    decide,
    is_open,
    next_alarm,
    unfinished,
)
from covey.core.driving.schedule import Slots
from covey.core.event import Event
from covey.core.stages import Stage
from covey.core.task import Task

_MOST_THREADS = 4096

Watcher = Callable[[Sequence[Task], Sequence[Event]], None]
"""Is given the run's tasks, and the events since its last call."""


class Scope(NamedTuple):
    """By the tasks' ids. The sets grow as tasks are added."""

    role: Literal["drive", "supervise"]
    watched: set[str]
    approved: set[str] | None
    """In advance; None if this run lands nothing."""


class Loop:
    def __init__(
        self, ctx: Context, scope: Scope, jobs: int, caps: Mapping[str, int], watcher: Watcher
    ) -> None:
        self._ctx, self._scope, self._watcher = ctx, scope, watcher
        self._jobs, self._caps = jobs, caps
        self._seen = ctx.store.last_event()
        self._running: dict[Future[None], tuple[Effect, int]] = {}
        self._set_aside: dict[str, Task] = {}
        self._moves = 0
        """How often the base has moved. What was set aside may land after that."""
        self._driving = False

    def run(self) -> None:
        ctx = self._ctx
        with ExitStack() as stack:
            stack.callback(ctx.store.bell.ring)
            listener = stack.enter_context(ctx.store.bell.listen())
            drive = stack.enter_context(ExitStack())
            pool = stack.enter_context(ThreadPoolExecutor(_MOST_THREADS))
            stack.push(self._stop_on_error)
            self._try_to_drive(drive)
            while (pause := self._step(pool)) is not None:
                # The driver rings when it ends, but not when it is killed.
                listener.wait(pause if self._driving else 0.5)
                self._try_to_drive(drive)

    def _step(self, pool: ThreadPoolExecutor) -> float | None:
        """How long it may sleep; None when there is nothing left to wait for."""
        ctx, scope = self._ctx, self._scope
        self._reap()
        events, tasks = ctx.store.events(self._seen), ctx.store.tasks()
        self._take_in(tasks, events)
        if ctx.stopping.is_set():
            return 60 if self._running else None
        state, now = self._state(tasks), time.time()
        effects = decide(state, now)
        for effect in effects:
            future = pool.submit(perform, ctx, effect)
            self._running[future] = (effect, self._moves)
            future.add_done_callback(lambda _: ctx.store.bell.ring())
        watched = {task.name for task in tasks if task.id in scope.watched}
        supervises = scope.role == "supervise" and self._driving and is_supervising(ctx, tasks)
        if not (self._running or supervises or watched & unfinished(state)):
            return None
        # By the clock at least each minute, since a wait does not count the time of a suspend.
        return min((next_alarm(state, now) or now + 60) - now, 60)

    def _take_in(self, tasks: Sequence[Task], events: Sequence[Event]) -> None:
        scope = self._scope
        if self._driving and scope.role == "drive":
            scope.watched.update(task.id for task in tasks if is_open(task))
            if scope.approved is not None:
                scope.approved.update(task.id for task in tasks if awaits_any_run(task))
        self._seen = events[-1].seq if events else self._seen
        self._watcher([task for task in tasks if task.id in scope.watched], events)
        if any(event.type == "stop" for event in events):
            self._ctx.stopping.set()
        if any(event.type == "base" for event in events):
            self._moves += 1
            self._set_aside.clear()
        if self._driving and events:
            mine = (t for t in tasks if (t.headless if scope.role == "drive" else t.supervised))
            note_corrections(self._ctx, list(mine))

    def _state(self, tasks: Sequence[Task]) -> State:
        ctx, approved = self._ctx, self._scope.approved or ()
        supervising = self._scope.role == "supervise"
        return State(
            tasks=[] if supervising else tasks,
            running=[effect for effect, _ in self._running.values()],
            slots=Slots(jobs=self._jobs, caps=self._caps, parked=parked(ctx)),
            driving=self._driving,
            paused=is_paused(ctx),
            broke=run_overspent(ctx) is not None,
            to_land=frozenset(task.name for task in tasks if task.id in approved),
            turned=turned(ctx, tasks) if supervising else frozenset(),
            questions=open_questions(ctx) if self._driving else (),
            set_aside=self._set_aside,
        )

    def _reap(self) -> None:
        for future in [future for future in self._running if future.done()]:
            effect, moves = self._running.pop(future)
            future.result()
            stuck = effect.tasks if isinstance(effect, Land) and moves == self._moves else ()
            for task in filter(None, map(self._ctx.store.find, stuck)):
                if task.stage in (Stage.READY, Stage.APPROVED):
                    self._set_aside[task.name] = task

    def _try_to_drive(self, drive: ExitStack) -> None:
        if not self._driving and not self._ctx.stopping.is_set():
            drive.close()
            lock = self._ctx.folder.lock(self._scope.role)
            self._driving = drive.enter_context(lock.hold(wait=False))

    def _stop_on_error(self, kind: object, *_: object) -> None:
        if kind is not None:
            self._ctx.stopping.set()
