"""The agents that need no configuration, and the dialects that any agent can name."""

import tomllib
from pathlib import Path

from covey.agents.claude import Claude
from covey.agents.dialect import Dialect
from covey.core.config.agent import Agent
from covey.core.config.reading import Layer
from covey.core.errors import UsageError

DIALECTS: dict[str, Dialect] = {"plain": Dialect(), "claude": Claude()}
MARKERS = frozenset(marker for dialect in DIALECTS.values() for marker in dialect.markers)


def builtin() -> Layer:
    files = sorted(Path(__file__).with_name("builtin").glob("*.toml"))
    agents = {file.stem: tomllib.loads(file.read_text(encoding="utf-8")) for file in files}
    return Layer("Covey's built-in agents", {"agents": agents})


def dialect_of(agent: Agent) -> Dialect:
    if agent.dialect not in DIALECTS:
        raise UsageError(f"there is no dialect {agent.dialect}", f"use {', '.join(DIALECTS)}")
    return DIALECTS[agent.dialect]
