"""The broker's own loop. It sleeps until the store changes or a look at the panes is due."""

import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from covey.app.broker.courier import Courier
from covey.app.broker.reports import Reports
from covey.app.broker.roster import Roster
from covey.app.broker.rounds import Rounds
from covey.app.broker.screens import Screens
from covey.app.context import Context
from covey.app.radar.watch import Radar
from covey.app.tasks.sync import exchange_commits
from covey.app.tasks.turns import save_turn
from covey.app.workers.stop import is_driving
from covey.core.errors import CoveyError
from covey.core.task import Task

_LOOK_SECONDS = 0.55
_ROUND_SECONDS = 5
_LINGER_SECONDS = 3
_ANNOUNCING_SECONDS = 0.002
_PACE_SECONDS = 0.02
"""Under a flood of changes it takes them in batches."""


class Service:
    def __init__(self, ctx: Context) -> None:
        self.ctx = ctx
        self.roster = Roster(ctx)
        self.reports = Reports(ctx, self.roster)
        self._screens = Screens(ctx, self.roster)
        self._courier = Courier(ctx, self.roster, self.reports, self._screens, self._errand)
        self._rounds = Rounds(ctx, self.roster, self._screens, self._errand)
        self._radar = Radar(ctx, lambda name: self.roster.progress.update({name: time.time()}))
        self._errands: dict[str, threading.Thread] = {}
        self._last_trouble = ""
        self._calls: list[None] = []
        self._errand_lock = threading.Lock()
        self.roster.on_activity = self._on_activity
        self.roster.on_rest = self._at_rest

    def run(self, on_change: Callable[[], None], is_outdated: Callable[[], bool]) -> bool:
        """Until nothing runs any more. Returns False if a newer broker should take over."""
        ctx = self.ctx
        self._errand("radar", self._radar.run)
        threading.Thread(target=self._announce, args=[on_change], daemon=True).start()
        tasks: list[Task] = []
        next_look = next_round = 0.0
        changed = pending = True
        with ctx.store.bell.listen() as listener:
            while not ctx.stopping.is_set():
                if changed:
                    tasks = ctx.store.tasks()
                if time.monotonic() >= next_look:
                    with self._surviving():
                        self._screens.look([t for t in tasks if t.worker and not t.headless])
                    next_look = time.monotonic() + _LOOK_SECONDS
                if time.monotonic() >= next_round:
                    if not ctx.folder.database.exists() or not ctx.place.common_dir.exists():
                        break
                    with self._surviving():
                        self._make_round(tasks)
                    if is_outdated() and not self._busy():
                        return False
                    if not self._anything_runs(tasks) and ctx.broker.may_leave(_LINGER_SECONDS):
                        break
                    next_round = time.monotonic() + _ROUND_SECONDS
                if changed or pending:
                    with self._surviving():
                        pending = self._courier.deliver(tasks)
                if changed:
                    time.sleep(_PACE_SECONDS)
                changed = listener.wait(max(next_look - time.monotonic(), 0))
        return True

    @contextmanager
    def occupied(self) -> Iterator[None]:
        """Meanwhile the broker neither leaves nor makes way for a newer one."""
        self._calls.append(None)
        try:
            yield
        finally:
            self._calls.pop()

    @contextmanager
    def _surviving(self) -> Iterator[None]:
        """A failed call of tmux, or a full disk, must not cost every worker its broker."""
        try:
            yield
        except (CoveyError, OSError) as error:
            if str(error) != self._last_trouble:
                self._last_trouble = str(error)
                self.ctx.notify(str(error))

    def _announce(self, on_change: Callable[[], None]) -> None:
        """On a thread of its own, so that no waiting request waits for a look at the panes."""
        with self.ctx.store.bell.listen() as listener:
            while True:
                on_change()
                time.sleep(_ANNOUNCING_SECONDS)
                listener.wait()

    def _make_round(self, tasks: list[Task]) -> None:
        for task in tasks:
            self.reports.drain(task)
        self._rounds.make(tasks)
        self._errand("radar", self._radar.run)

    def _anything_runs(self, tasks: list[Task]) -> bool:
        def alive(task: Task) -> bool:
            if task.worker is not None and task.headless:
                return self.ctx.runner.running(task.worker.launch)
            return task.worker is not None and self.roster.presence(task).activity != "stopped"

        return any(map(alive, tasks)) or self._busy() or is_driving(self.ctx)

    def _busy(self) -> bool:
        errands = (thread for name, thread in list(self._errands.items()) if name != "radar")
        return bool(self._calls) or any(thread.is_alive() for thread in errands)

    def _on_activity(self, task: Task) -> None:
        self._radar.stir(task.name)
        if task.worker is not None and task.worker.sandboxed:
            self._errand(f"exchange {task.id}", lambda: exchange_commits(self.ctx, [task]))

    def _at_rest(self, task: Task) -> None:
        self._on_activity(task)
        self._errand(f"turn {task.id}", lambda: save_turn(self.ctx, task))

    def _errand(self, name: str, action: Callable[[], object]) -> None:
        def run() -> None:
            try:
                action()
            except CoveyError as error:
                self.ctx.notify(f"{name}: {error}")
            except Exception:
                self.ctx.notify(traceback.format_exc())

        with self._errand_lock:
            if name not in self._errands or not self._errands[name].is_alive():
                self._errands[name] = threading.Thread(target=run, daemon=True)
                self._errands[name].start()
