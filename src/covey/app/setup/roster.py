"""The agents that there are, and adding to them. All of it works outside a repository too."""

import json
import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from covey.agents.catalog import builtin
from covey.app.setup.agents import find_program
from covey.app.setup.config import Settings, user_config_path
from covey.app.setup.editing import editing_config, read_document
from covey.core.config.agent import Agent
from covey.core.config.reading import Layer, Raw, combine
from covey.core.errors import UsageError
from covey.core.text import listed, nearest
from covey.wire.agents import ListedAgent, Source


class Removed(NamedTuple):
    table: Raw
    was_default: bool
    still_built_in: bool


def user_settings(env: Mapping[str, str]) -> Settings:
    document = read_document(user_config_path(env))
    user = Layer(document.origin, document.values)
    return Settings(combine([builtin(), user]), user, Layer("", {}))


def roster(settings: Settings, home: Path, env: Mapping[str, str]) -> list[ListedAgent]:
    layers: dict[Source, Layer] = {
        "built-in": builtin(),
        "user": settings.user,
        "repository": settings.repository,
    }
    return [
        ListedAgent(
            name=name,
            display_name=agent.display_name,
            sources=[key for key, one in layers.items() if name in one.values.get("agents", {})],
            extends=agent.extends,
            command=agent.program,
            path=find_program(agent, home, env),
            default=name == settings.config.default_agent,
            can=_abilities(agent),
            options=sorted(agent.options),
            info=list(agent.info),
        )
        for name, agent in sorted(settings.config.agents.items())
    ]


def add_agent(env: Mapping[str, str], name: str, command: str | None, table: Raw) -> None:
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise UsageError(f"{name!r} cannot name an agent", "use letters, digits, '-', '_' and '.'")
    if command is not None:
        table = {"command": _command(command), **table}
    elif "extends" not in table:
        raise UsageError(f"agent {name} needs a command", "name its program, or use --extends")
    if re.search("[\ud800-\udfff]", json.dumps(table, ensure_ascii=False)):
        raise UsageError("an argument is not valid UTF-8", "check the terminal's locale")
    with editing_config(env, user_config_path(env)) as config:
        if config.get(("agents", name)) is not None:
            raise UsageError(
                f"{config.origin} has an agent {name} already",
                f"edit it there, or `covey agent remove {name}` first",
            )
        config.put(("agents", name), table)


def remove_agent(env: Mapping[str, str], name: str) -> Removed:
    built_in = name in builtin().values["agents"]
    with editing_config(env, user_config_path(env)) as config:
        if (table := config.get(("agents", name))) is None:
            hint = nearest(name, config.get(("agents",)) or ())
            raise UsageError(
                f"{name} is built in" if built_in else f"{config.origin} has no agent {name}",
                f"{hint}only your own can be removed; `covey agent list` shows each one's source",
            )
        config.put(("agents", name), None)
        others = (config.get(("agents",)) or {}).items()
        heirs = [key for key, one in others if isinstance(one, dict) and one.get("extends") == name]
        if heirs and not built_in:
            raise UsageError(
                f"{name} is extended by {listed(heirs)}", "remove or change that first"
            )
        was_default = not built_in and config.get(("default_agent",)) == name
        if was_default:
            config.put(("default_agent",), None)
    return Removed(table, was_default, built_in)


def words(text: str, what: str) -> list[str]:
    """Split as a shell would, with nothing expanded."""
    try:
        return shlex.split(text)
    except ValueError as error:
        raise UsageError(f"{what}: {str(error).lower()}", "quote it as for a shell") from None


def _command(text: str) -> str | list[str]:
    """A relative path is made absolute, since this file serves every repository."""
    whole = os.path.isfile(os.path.expanduser(text))
    program, *args = [text] if whole else words(text, "the command") or [""]
    if not program:
        raise UsageError("the command is empty", "name the agent's program")
    if "/" in program and not program.startswith("~"):
        program = os.path.abspath(program)
    return [program, *args] if args else program


def _abilities(agent: Agent) -> list[str]:
    abilities = {
        "prompt": agent.prompt_args is not None or agent.ready_pattern is not None,
        "headless": agent.runs_headless,
        "resume": agent.resume_args is not None,
        "fork": agent.fork_args is not None,
        "model": "model" in agent.options,
    }
    return [name for name, able in abilities.items() if able]
