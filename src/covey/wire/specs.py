"""`covey spec list|check --json`. Fields may be added; a change of meaning raises the version."""

from typing import Literal

from msgspec import Struct

from covey.core.stages import Stage


class SpecRow(Struct, frozen=True, kw_only=True):
    id: str
    change: str
    """Its change, feature or plan."""
    title: str
    state: Literal["open", "done", "draft", "invalid"]
    path: str
    line: int
    task: str | None
    stage: Stage | None
    agent: str | None
    priority: int
    needs: tuple[str, ...]
    files: tuple[str, ...]


class SpecProblem(Struct, frozen=True):
    path: str
    line: int
    text: str
    severity: Literal["error", "warning"]


class SpecList(Struct, frozen=True, kw_only=True):
    version: int = 1
    format: str
    dir: str
    specs: list[SpecRow]


class SpecCheck(Struct, frozen=True, kw_only=True):
    version: int = 1
    ok: bool
    problems: list[SpecProblem]
