"""One line of a repository's history."""

from typing import Any

from msgspec import Struct


class Event(Struct, frozen=True):
    seq: int
    time: float
    type: str
    task: str | None
    data: dict[str, Any]
