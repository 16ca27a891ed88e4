"""The broker's view of the workers: who holds which token, and what each is doing."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable

from covey.agents.hooks.base import Hooks
from covey.agents.hooks.catalog import hooks_of
from covey.app.context import Context
from covey.app.mail.inbox import close_items
from covey.core.config.agent import Agent
from covey.core.talk.presence import Presence
from covey.core.task import Task
from covey.core.verdict import digest

_UNKNOWN = Agent(command="unknown")


class Roster:
    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._names: dict[str, str] = {}
        self._turns: defaultdict[str, threading.RLock] = defaultdict(threading.RLock)
        self.progress: dict[str, float] = {}
        """When each task last gave a sign of getting on."""
        self.on_activity: Callable[[Task], None] = lambda task: None
        self.on_rest: Callable[[Task], None] = lambda task: None

    def holder_of(self, token: str) -> Task | None:
        """A token lasts one launch."""
        mark = digest(token)
        if mark not in self._names:
            self._names = {t.worker.token: t.name for t in self._ctx.store.tasks() if t.worker}
        task = self._ctx.store.find(self._names.get(mark, ""))
        return task if task and task.worker and task.worker.token == mark else None

    def turn(self, task: Task) -> threading.RLock:
        """Held while anything that comes from this task is handled, which keeps that in order."""
        return self._turns[task.id]

    def agent(self, task: Task) -> Agent:
        return self._ctx.config.agents.get(task.agent, _UNKNOWN)

    def hooks(self, task: Task) -> Hooks:
        return hooks_of(self.agent(task).dialect)

    def presence(self, task: Task) -> Presence:
        launch = task.worker.launch if task.worker else ""
        return self._ctx.store.presence(task) or Presence(launch=launch, since=time.time())

    def update(self, task: Task, change: Callable[[Presence], Presence]) -> Presence:
        store = self._ctx.store
        with self.turn(task):
            before = self.presence(task)
            after = change(before)
            if after == store.presence(task):
                return after
            with store.transaction():
                store.presences.put(task.id, after)
                if after.activity != before.activity:
                    store.emit(
                        "activity", task.name, **{"from": before.activity, "to": after.activity}
                    )
                    if before.activity == "waiting":
                        close_items(self._ctx, f"prompt {task.id} ")
        if after.activity == "idle" and before.activity not in ("idle", "starting"):
            self.on_rest(task)
        return after
