"""One connection to the SQLite file, shared by a process's threads."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

from msgspec import json

from covey.core.errors import CoveyError
from covey.store.bell import Bell
from covey.store.folder import StateFolder
from covey.store.schema import connect

T = TypeVar("T")


class Database:
    def __init__(self, folder: StateFolder) -> None:
        self.bell = Bell(folder.bells)
        self._path = folder.database
        self._turn = threading.RLock()
        with self._explained():
            self._db = connect(folder.database, folder.lock("schema"))

    def query(self, sql: str, *values: object) -> list[Any]:
        with self._turn, self._explained():
            return self._db.execute(sql, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. One that is opened inside another joins it."""
        with self._turn:
            if self._db.in_transaction:
                yield
                return
            self.query("BEGIN IMMEDIATE")
            try:
                yield
                self.query("COMMIT")
            finally:
                self._db.rollback()
        self.bell.ring()

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise CoveyError(
                f"cannot use Covey's store {self._path}: {error}",
                "check the disk's free space and the folder's permissions",
            ) from error


class Shelf(Generic[T]):
    """Records of one type, by key."""

    def __init__(self, db: Database, name: str, kind: type[T]) -> None:
        self._db, self._name, self._kind = db, name, kind

    def get(self, key: str) -> T | None:
        sql = "SELECT record FROM records WHERE shelf = ? AND key = ?"
        rows = self._db.query(sql, self._name, key)
        return json.decode(rows[0][0], type=self._kind) if rows else None

    def all(self, prefix: str = "") -> list[T]:
        """Oldest first."""
        sql = "SELECT record FROM records WHERE shelf = ? AND key >= ? AND key < ? ORDER BY seq"
        rows = self._db.query(sql, self._name, prefix, prefix + "\U0010ffff")
        return [json.decode(record, type=self._kind) for (record,) in rows]

    def put(self, key: str, record: T) -> None:
        self._db.query(
            "INSERT INTO records (shelf, key, record) VALUES (?, ?, ?)"
            " ON CONFLICT (shelf, key) DO UPDATE SET record = excluded.record",
            *(self._name, key, json.encode(record)),
        )

    def delete(self, key: str) -> None:
        self._db.query("DELETE FROM records WHERE shelf = ? AND key = ?", self._name, key)
