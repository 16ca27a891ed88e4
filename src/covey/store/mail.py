"""Messages with their deliveries, and the inbox."""

import time
from collections.abc import Collection, Mapping

from msgspec import json
from msgspec.structs import replace

from covey.core.talk.inbox import Item
from covey.core.talk.mail import Delivery, Letter, Message, State
from covey.store.database import Database

_COLUMNS = "messages.seq, time, sender, letter"


def _message(seq: int, at: float, sender: str, letter: bytes) -> Message:
    return Message(seq=seq, time=at, sender=sender, letter=json.decode(letter, type=Letter))


class Mail:
    def __init__(self, db: Database) -> None:
        self._db = db

    def known(self, sender: str, letter: Letter) -> Message | None:
        sql = f"SELECT {_COLUMNS} FROM messages WHERE sender = ? AND id = ?"
        return next((_message(*row) for row in self._db.query(sql, sender, letter.id)), None)

    def add(self, sender: str, letter: Letter, wakes: Mapping[str, bool]) -> Message:
        """For the tasks in `wakes`, each with whether it is to be woken."""
        now = time.time()
        with self._db.transaction():
            self._db.query(
                "INSERT INTO messages (time, sender, id, kind, letter) VALUES (?, ?, ?, ?, ?)",
                *(now, sender, letter.id, letter.kind, json.encode(letter)),
            )
            seq = self._db.query("SELECT last_insert_rowid()")[0][0]
            for task, wake in wakes.items():
                self._db.query("INSERT INTO deliveries VALUES (?, ?, 'queued', ?)", seq, task, wake)
        return Message(seq=seq, time=now, sender=sender, letter=letter)

    def messages(self, after: int = 0, kind: str | None = None, most: int = 1000) -> list[Message]:
        where, values = ("AND kind = ?", [kind]) if kind else ("", [])
        sql = f"SELECT {_COLUMNS} FROM messages WHERE seq > ? {where} ORDER BY seq LIMIT ?"
        return [_message(*row) for row in self._db.query(sql, after, *values, most)]

    def deliveries(
        self, task: str, state: State | None = None, after: int = 0, most: int = 1000
    ) -> list[Delivery]:
        where, values = ("AND state = ?", [state]) if state else ("", [])
        rows = self._db.query(
            f"SELECT state, wakes, {_COLUMNS} FROM deliveries JOIN messages USING (seq)"
            f" WHERE task = ? AND seq > ? {where} ORDER BY seq LIMIT ?",
            *(task, after, *values, most),
        )
        return [
            Delivery(message=_message(*rest), task=task, state=state, wakes=bool(wakes))
            for state, wakes, *rest in rows
        ]

    def states(self, seq: int) -> dict[str, State]:
        return dict(self._db.query("SELECT task, state FROM deliveries WHERE seq = ?", seq))

    def to_wake(self) -> dict[str, float]:
        """The tasks with queued mail that is worth a turn, and since when."""
        sql = (
            "SELECT name, time FROM tasks CROSS JOIN messages ON messages.seq = (SELECT min(seq)"
            " FROM deliveries INDEXED BY deliveries_due"
            " WHERE task = name AND state = 'queued' AND wakes)"
        )
        return dict(self._db.query(sql))

    def mark(self, task: str, seqs: Collection[int], state: State) -> None:
        for seq in seqs:
            self._db.query(
                "UPDATE deliveries SET state = ? WHERE task = ? AND seq = ?", state, task, seq
            )

    def forget(self, task: str) -> None:
        """So that a later task of that name does not get this one's mail."""
        self._db.query("DELETE FROM deliveries WHERE task = ?", task)


class Inbox:
    """An item is open under a key, which says what it is about, until that is closed."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, key: str, item: Item) -> Item:
        with self._db.transaction():
            self._db.query("INSERT INTO inbox (key, record) VALUES (?, ?)", key, json.encode(item))
            return replace(item, id=self._db.query("SELECT last_insert_rowid()")[0][0])

    def open(self, prefix: str = "") -> dict[str, Item]:
        sql = "SELECT key, id, record FROM inbox WHERE key >= ? AND key < ?"
        rows = sorted(self._db.query(sql, prefix, prefix + "\U0010ffff"), key=lambda row: row[1])
        return {key: _item(number, record) for key, number, record in rows}

    def get(self, number: int) -> tuple[Item, bool] | None:
        """With whether it is still open."""
        rows = self._db.query("SELECT key, record FROM inbox WHERE id = ?", number)
        return next(((_item(number, record), key is not None) for key, record in rows), None)

    def update(self, item: Item) -> None:
        self._db.query("UPDATE inbox SET record = ? WHERE id = ?", json.encode(item), item.id)

    def close(self, item: Item) -> None:
        self._db.query("UPDATE inbox SET key = NULL WHERE id = ?", item.id)

    def recent(self, most: int = 10_000) -> list[Item]:
        rows = self._db.query("SELECT id, record FROM inbox ORDER BY id DESC LIMIT ?", most)
        return [_item(*row) for row in rows]


def _item(number: int, record: bytes) -> Item:
    return replace(json.decode(record, type=Item), id=number)
