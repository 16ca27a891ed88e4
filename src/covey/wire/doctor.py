"""`covey doctor --json`."""

from typing import Literal

from msgspec import Struct

Status = Literal["ok", "warn", "fail"]


class Check(Struct, frozen=True, kw_only=True):
    group: str
    name: str
    status: Status
    detail: str
    remedy: str | None


class Diagnosis(Struct, frozen=True, kw_only=True):
    version: int = 1
    ok: bool
    """No check failed."""
    checks: list[Check]
