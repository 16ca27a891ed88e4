"""`covey agent list --json` and `covey agent info --json`."""

from typing import Literal

from msgspec import Struct

Source = Literal["built-in", "user", "repository"]


class ListedAgent(Struct, frozen=True, kw_only=True):
    name: str
    display_name: str | None
    sources: list[Source]
    """Each layer that sets something of it; the last wins."""
    extends: str | None
    command: tuple[str, ...]
    path: str | None
    default: bool
    can: list[str]
    options: list[str]
    info: list[str]


class Agents(Struct, frozen=True, kw_only=True):
    version: int = 1
    agents: list[ListedAgent]


class Model(Struct, frozen=True):
    id: str
    description: str


class Answer(Struct, frozen=True, kw_only=True):
    key: str
    command: tuple[str, ...]
    stdout: str
    stderr: str
    stdout_truncated: bool
    stderr_truncated: bool
    exit_code: int | None
    error: str | None
    time: float
    cached: bool = False
    expires: float | None = None
    format: str = "raw"
    lines: list[str] | None = None
    models: list[Model] | None = None
    warnings: list[str] = []


class Info(Struct, frozen=True, kw_only=True):
    version: int = 1
    agent: str
    results: list[Answer]
