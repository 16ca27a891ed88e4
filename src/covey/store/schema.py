"""The tables, as the steps that lead to them. The file's `user_version` counts the steps taken.

A released step never changes. Records are JSON, so a new field with a default needs no step.
"""

import sqlite3
from pathlib import Path

from covey.core.errors import CoveyError
from covey.store.locks import Lock

MIGRATIONS = (
    """
    CREATE TABLE tasks (seq INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, stage TEXT NOT NULL,
                        record BLOB NOT NULL);
    CREATE TABLE events (seq INTEGER PRIMARY KEY AUTOINCREMENT, time REAL NOT NULL,
                         type TEXT NOT NULL, task TEXT, data BLOB NOT NULL);
    CREATE INDEX events_of_task ON events (task, seq);
    CREATE TABLE records (seq INTEGER PRIMARY KEY, shelf TEXT NOT NULL, key TEXT NOT NULL,
                          record BLOB NOT NULL, UNIQUE (shelf, key));
    CREATE TABLE messages (seq INTEGER PRIMARY KEY AUTOINCREMENT, time REAL NOT NULL,
                           sender TEXT NOT NULL, id TEXT, kind TEXT NOT NULL, letter BLOB NOT NULL,
                           UNIQUE (sender, id));
    CREATE INDEX messages_of_kind ON messages (kind, seq);
    CREATE TABLE deliveries (seq INTEGER NOT NULL, task TEXT NOT NULL, state TEXT NOT NULL,
                             wakes INTEGER NOT NULL, PRIMARY KEY (seq, task));
    CREATE INDEX deliveries_of_task ON deliveries (task, state, seq);
    CREATE INDEX deliveries_due ON deliveries (task, seq) WHERE state = 'queued' AND wakes;
    CREATE TABLE inbox (id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT UNIQUE,
                        record BLOB NOT NULL);
    """,
)


def connect(path: Path, lock: Lock) -> sqlite3.Connection:
    db = sqlite3.connect(path, timeout=60, isolation_level=None, check_same_thread=False)
    if _version(db) != len(MIGRATIONS):
        with lock.hold():
            _migrate(db, path)
    db.execute("PRAGMA synchronous = NORMAL")
    return db


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _migrate(db: sqlite3.Connection, path: Path) -> None:
    if _version(db) > len(MIGRATIONS):
        raise CoveyError(f"{path} was written by a newer Covey", "upgrade Covey")
    db.execute("PRAGMA journal_mode = WAL")
    for version in range(_version(db), len(MIGRATIONS)):
        db.executescript(
            f"BEGIN; {MIGRATIONS[version]} PRAGMA user_version = {version + 1}; COMMIT"
        )
