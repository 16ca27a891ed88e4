"""The one truth about a repository's tasks. A change and its event commit together."""

import time
from typing import Any

from msgspec import json

from covey.core.checkouts.spares import Spare
from covey.core.errors import CoveyError
from covey.core.event import Event
from covey.core.queue.landing import Move, Ticket
from covey.core.talk.mail import Intent
from covey.core.talk.presence import Presence
from covey.core.task import Removal, Run, Task
from covey.core.text import nearest
from covey.core.verdict import Bench, Verdict
from covey.store.database import Database, Shelf
from covey.store.folder import StateFolder
from covey.store.mail import Inbox, Mail

_TASK = json.Decoder(Task)


class Store(Database):
    def __init__(self, folder: StateFolder) -> None:
        super().__init__(folder)
        self.facts = Shelf(self, "fact", str)
        self.trust = Shelf(self, "trust", dict[str, str])
        self.removals = Shelf(self, "removal", Removal)
        self.verdicts = Shelf(self, "verdict", Verdict)
        self.benches = Shelf(self, "bench", Bench)
        self.spares = Shelf(self, "spare", Spare)
        self.mail = Mail(self)
        self.inbox = Inbox(self)
        self.presences = Shelf(self, "presence", Presence)
        """Keyed by the task's id."""
        self.statuses = Shelf(self, "status", str)
        self.intents = Shelf(self, "intent", Intent)
        self.parked = Shelf(self, "parked", dict[str, float])
        self.tickets = Shelf(self, "ticket", Ticket)
        self.moves = Shelf(self, "move", Move)
        self.runs = Shelf(self, "run", Run)
        """Keyed by `<task id>/<job>`."""

    def tasks(self) -> list[Task]:
        """In the order in which they were added."""
        return [_TASK.decode(row[0]) for row in self.query("SELECT record FROM tasks ORDER BY seq")]

    def find(self, name: str) -> Task | None:
        rows = self.query("SELECT record FROM tasks WHERE name = ?", name)
        return _TASK.decode(rows[0][0]) if rows else None

    def task(self, name: str) -> Task:
        if (task := self.find(name)) is None:
            hint = nearest(name, (task.name for task in self.tasks()))
            raise CoveyError(f"there is no task {name}", f"{hint}`covey status` lists the tasks")
        return task

    def presence(self, task: Task) -> Presence | None:
        """Of its present launch."""
        found = self.presences.get(task.id)
        return found if found and task.worker and found.launch == task.worker.launch else None

    def save(self, task: Task, event: str | None = None, **data: Any) -> Task:
        """A new stage gets its "stage" event by itself."""
        with self.transaction():
            rows = self.query("SELECT stage FROM tasks WHERE name = ?", task.name)
            before = rows[0][0] if rows else None
            self.query(
                "INSERT INTO tasks (name, stage, record) VALUES (?, ?, ?) ON CONFLICT (name)"
                " DO UPDATE SET stage = excluded.stage, record = excluded.record",
                *(task.name, task.stage.value, json.encode(task)),
            )
            if event is not None:
                self.emit(event, task.name, **data)
            if before != task.stage:
                change = {"from": before, "to": task.stage, "reason": task.reason}
                self.emit("stage", task.name, **change)
        return task

    def forget(self, task: Task, event: str, **data: Any) -> None:
        with self.transaction():
            self.query("DELETE FROM tasks WHERE name = ?", task.name)
            self.mail.forget(task.name)
            self.statuses.delete(task.name)
            self.intents.delete(task.name)
            self.emit(event, task.name, **data)

    def emit(self, kind: str, task: str | None = None, /, **data: Any) -> None:
        with self.transaction():
            self.query(
                "INSERT INTO events (time, type, task, data) VALUES (?, ?, ?, ?)",
                *(time.time(), kind, task, json.encode(data)),
            )

    def events(self, after: int = 0, task: str | None = None, most: int = 10_000) -> list[Event]:
        where, values = ("AND task = ?", [task]) if task is not None else ("", [])
        rows = self.query(
            f"SELECT seq, time, type, task, data FROM events WHERE seq > ? {where}"
            " ORDER BY seq LIMIT ?",
            *(after, *values, most),
        )
        return [Event(seq, at, kind, name, json.decode(data)) for seq, at, kind, name, data in rows]

    def last_event(self) -> int:
        return int(self.query("SELECT coalesce(max(seq), 0) FROM events")[0][0])

    def last_change(self, task: str) -> float:
        """When it entered its stage."""
        sql = "SELECT time FROM events WHERE task = ? AND type = 'stage' ORDER BY seq DESC LIMIT 1"
        return float(next(iter(self.query(sql, task)), [0])[0])
