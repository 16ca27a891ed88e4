"""`covey import --json`."""

from typing import Any, Literal

from msgspec import Struct

Outcome = Literal["added", "same", "kept"]
"""Same: Covey has that value already. Kept: its file has another, which stays."""


class Mapped(Struct, frozen=True, kw_only=True):
    keys: list[str]
    """The file's own. None for a default of the other tool's."""
    setting: str
    value: Any
    outcome: Outcome
    existing: Any
    guarded: bool
    """It can run a program or widen access."""
    note: str | None


class Unmapped(Struct, frozen=True):
    key: str
    reason: str


class Imported(Struct, frozen=True, kw_only=True):
    tool: str
    source: str
    target: str
    scope: Literal["user", "repository"]
    mapped: list[Mapped]
    unmapped: list[Unmapped]
    notes: list[str]

    @property
    def added(self) -> list[Mapped]:
        return [each for each in self.mapped if each.outcome == "added"]


class Imports(Struct, frozen=True, kw_only=True):
    version: int = 1
    written: bool
    imports: list[Imported]
