"""The radar, as the broker runs it."""

import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Collection
from pathlib import Path

from covey.app.context import Context
from covey.app.radar.survey import Surveyor, in_play
from covey.app.radar.warn import record
from covey.app.workers.line import spool_of
from covey.core.radar.pacing import Allowance, Backoff
from covey.core.task import Task

_PATIENCE_SECONDS = 1.5
"""Half of what a hook waits for its reply."""
_NAP_SECONDS = 5
_PACE_SECONDS = 0.02
_YOUNG_SECONDS = 2
"""A launch is not slowed by a look at a checkout that has only just been made."""
_MOST_BYTES = 256 << 20
_WEIGH_EVERY = 200
_OF_A_TASK = {"rewound", "restored", "rebased", "phase-ended", "stopped"}
_OF_ALL = {"base", "removed", "abandoned", "stage", "launched"}


class Radar:
    def __init__(self, ctx: Context, on_edit: Callable[[str], None]) -> None:
        """`on_edit` is told the name of a task whose files have changed."""
        self._ctx, self._on_edit = ctx, on_edit
        self._guard = threading.Lock()
        self._stirred: dict[str, threading.Event] = {}
        """Each with what is set once the task has been looked at, and the warnings are stored."""
        self._news = threading.Event()
        self._stale = True
        self._broken = False
        self._alone: str | None = None
        """The task that has nobody to conflict with."""
        self._backoffs: dict[str, Backoff] = {}
        self._busy = Allowance(share=0.1, longest_pause=4)
        self._resting = Allowance(share=0.001, longest_pause=300)

    def stir(self, name: str) -> None:
        """This task's worker has acted.

        Returns at once, unless a hook is about to take mail to the model. Then it waits for the
        look, so that the agent hears of a conflict with the result of the call that caused it.
        """
        done = self._ask(name)
        if name != self._alone and not self._broken and self._hook_waits(name):
            done.wait(_PATIENCE_SECONDS)

    def run(self) -> None:
        """On a thread of its own, until `ctx.stopping` is set."""
        ctx, ended = self._ctx, threading.Event()
        threading.Thread(target=self._listen, args=[ended], daemon=True).start()
        root = ctx.folder.path / "radar"
        try:
            while not ctx.stopping.is_set():
                shutil.rmtree(root, ignore_errors=True)
                root.mkdir(0o700, exist_ok=True)
                # A new name, since a git that a killed broker started may still write to the old.
                self._watch(Surveyor(ctx, Path(tempfile.mkdtemp(dir=root))))
        finally:
            self._broken = True
            ended.set()

    def _watch(self, surveyor: Surveyor) -> None:
        """Until what it has written is worth throwing away."""
        ctx, surveys, deadline, base = self._ctx, 0, 0.0, ""
        self._backoffs.clear()
        while not ctx.stopping.is_set():
            with self._guard:
                self._news.clear()
                stirred, self._stirred = self._stirred, {}
                stale, self._stale = self._stale, False
            try:
                tasks = ctx.store.tasks()
                playing = in_play(tasks)
                looked, changed = self._look(surveyor, playing, stirred)
                stale = stale or changed or time.time() >= deadline
                head = ctx.base_head() if looked or stale else base
                if stale or head != base:
                    survey, base = surveyor.survey(tasks, head), head
                    deadline = min(record(ctx, survey), survey.expires)
                    surveys += 1
                    if surveys % _WEIGH_EVERY == 0 and surveyor.size() > _MOST_BYTES:
                        return
                    self._alone, self._broken = _alone(playing, base), False
            finally:
                for done in stirred.values():
                    done.set()
            next_look = min((self._due(task)[0] for task in playing), default=float("inf"))
            pause = min(next_look - time.monotonic(), deadline - time.time())
            self._sleep(pause)

    def _sleep(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while not self._ctx.stopping.is_set() and (left := until - time.monotonic()) > 0:
            if self._news.wait(min(left, _NAP_SECONDS)):
                return

    def _look(
        self, surveyor: Surveyor, playing: list[Task], stirred: Collection[str]
    ) -> tuple[bool, bool]:
        """At those that stirred; else at the one that is longest overdue, so that none waits long.

        Returns whether it looked, and whether anything had changed.
        """
        began = time.monotonic()
        self._backoffs = {t.id: self._backoffs.get(t.id) or _first(t, began) for t in playing}
        chosen, payer = [task for task in playing if task.name in stirred], None
        if chosen:  # Their changes count against those of a task that has never been seen, too.
            chosen += [t for t in playing if not self._backoffs[t.id].pause and t not in chosen]
        elif playing:
            dues = [(*self._due(task), task) for task in playing]
            due, payer, task = min(dues, key=lambda d: (d[0], self._backoffs[d[2].id].last))
            chosen = [task] if due <= began else []
        if not chosen:
            return False, False
        known = {task.id for task in chosen if task.id in surveyor.looks}
        changed = surveyor.look(chosen)
        now = time.monotonic()
        if payer is not None:
            payer.spend(now - began, now)
        for task in chosen:
            self._backoffs[task.id].looked(now, changed=task in changed)
            if task in changed and task.id in known:
                self._on_edit(task.name)
        return True, bool(changed)

    def _due(self, task: Task) -> tuple[float, Allowance | None]:
        """And what pays for that look. The first is free."""
        backoff = self._backoffs[task.id]
        if not backoff.pause:
            return backoff.last, None
        presence = self._ctx.store.presence(task)
        at_work = task.worker and (task.headless or (presence and presence.activity == "working"))
        allowance = self._busy if at_work else self._resting
        return backoff.due(allowance), allowance

    def _ask(self, name: str) -> threading.Event:
        with self._guard:
            self._news.set()
            return self._stirred.setdefault(name, threading.Event())

    def _hook_waits(self, name: str) -> bool:
        """Not at a turn's end, not for a change on a screen, and not for a report from a spool."""
        task = self._ctx.store.find(name)
        presence = task and self._ctx.store.presence(task)
        if not (task and presence and presence.hooked and presence.activity == "working"):
            return False
        return not any(spool_of(self._ctx, task).glob("[0-9]*"))

    def _listen(self, ended: threading.Event) -> None:
        store = self._ctx.store
        with store.bell.listen() as listener:
            last, rung = store.last_event(), True
            self._refresh()
            while not ended.is_set():
                while rung and (events := store.events(last)):
                    last = events[-1].seq
                    for event in events:
                        said = event.type == "mail" and event.data["kind"] == "intent"
                        if event.type in _OF_A_TASK and event.task:
                            self._ask(event.task)
                        elif event.type in _OF_ALL or said:
                            self._refresh()
                        elif event.type == "activity" and event.data["to"] == "working":
                            self._news.set()
                    time.sleep(_PACE_SECONDS)
                rung = listener.wait(_NAP_SECONDS)

    def _refresh(self) -> None:
        with self._guard:
            self._stale, self._alone = True, None
            self._news.set()


def _first(task: Task, now: float) -> Backoff:
    young = min(max(task.created + _YOUNG_SECONDS - time.time(), 0), _YOUNG_SECONDS)
    return Backoff(last=now + young, pause=0)


def _alone(playing: list[Task], base: str) -> str | None:
    return playing[0].name if len(playing) == 1 and playing[0].start == base else None
