"""`covey config`: each effective value with its origin, and changing one."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit

from covey.agents.catalog import builtin
from covey.app.context import Context
from covey.app.setup.config import Settings, user_config_path
from covey.app.setup.editing import editing_config, read_document
from covey.app.setup.init import config_path
from covey.app.setup.trust import trust_only
from covey.core.config.reading import Layer, Setting, settings
from covey.core.config.reference import ANY_NAME, entries, plain_value, type_name
from covey.core.errors import UsageError
from covey.core.text import nearest


class Effective(NamedTuple):
    key: str
    value: Any
    origin: str


def meanings() -> dict[str, str]:
    return tomllib.loads(Path(__file__).with_name("meanings.toml").read_text(encoding="utf-8"))


def as_toml(value: Any) -> str:
    if isinstance(value, dict):
        return (
            "{ "
            + ", ".join(
                f"{tomlkit.key(k).as_string()} = {as_toml(v)}"
                for k, v in value.items()
                if v is not None
            )
            + " }"
        )
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(as_toml, value))}]"
    return "unset" if value is None else str(tomlkit.item(value).as_string())


def effective(loaded: Settings, prefix: str | None) -> list[Effective]:
    """An agent's own many defaults show only when it is asked for."""
    layers = (builtin(), loaded.user, loaded.repository)
    origins = {each.path: layer.origin for layer in layers for each in settings(layer)}
    rows = [
        Effective(each.key, each.value, origins.get(each.path, _inherited(each, loaded)))
        for each in _flat((), plain_value(loaded.config))
    ]
    if prefix is None:
        files = (loaded.user.origin, loaded.repository.origin)
        return [row for row in rows if not row.key.startswith("agents.") or row.origin in files]
    if found := [row for row in rows if f"{row.key}.".startswith(f"{prefix}.")]:
        return found
    hint = nearest(prefix, (row.key for row in rows))
    raise UsageError(f"there is no setting {prefix}", f"{hint}`covey config show` lists them")


def set_for_user(env: Mapping[str, str], key: str, text: str | None) -> Path:
    """With no text, the key is deleted."""
    path = user_config_path(env)
    with editing_config(env, path) as document:
        document.put(_parts(key), _parsed(key, text))
    return path


def set_for_repository(ctx: Context, key: str, text: str | None) -> Path:
    """What a person has just typed needs no second asking."""
    path, value = config_path(ctx), _parsed(key, text)
    user = read_document(user_config_path(ctx.env))
    with editing_config(ctx.env, path, [Layer(user.origin, user.values)]) as document:
        document.put(_parts(key), value)
    trust_only(ctx.with_environment(ctx.env), {Setting(_parts(key), None, False).key: value})
    return path


def reference() -> str:
    """docs/settings.md, which `make format` writes."""
    words, rows = (
        meanings(),
        ["| Key | Type | Default | Trust | Meaning |", "|---|---|---|---|---|"],
    )
    for each in entries():
        default = "" if each.default in (None, "", (), {}) else f"`{as_toml(each.default)}`"
        cells = (
            f"`{each.key}`",
            type_name(each.kind),
            default,
            "✓" * each.needs_trust,
            words[each.key],
        )
        rows.append(f"| {' | '.join(cells)} |")
    lead = "Those marked ✓ need [trust](configuration.md#trust) in a repository's file."
    return "\n".join(["# Settings", "", lead, "", *rows])


def _flat(path: tuple[str, ...], value: Any) -> Iterator[Setting]:
    if isinstance(value, dict) and value:
        for key, inner in value.items():
            yield from _flat((*path, key), inner)
    else:
        yield Setting(path, value, False)


def _inherited(setting: Setting, loaded: Settings) -> str:
    agent = loaded.config.agents.get(setting.path[1]) if setting.path[0] == "agents" else None
    return f"agents.{agent.extends}" if agent and agent.extends else "default"


def _parts(key: str) -> tuple[str, ...]:
    try:
        (found,) = _flat((), tomllib.loads(f"{key} = 0"))
    except ValueError:
        raise UsageError(f"{key} is not a key", "write it as in gates.test") from None
    return found.path


def _parsed(key: str, text: str | None) -> Any:
    """Text needs no quotes: for a gate, `true` is the program."""
    if text is None:
        return None
    shape = ".".join(part.replace(".", "_") for part in _parts(key))
    patterns = {re.escape(e.key).replace(ANY_NAME, "[^.]+"): type_name(e.kind) for e in entries()}
    kind = next((name for p, name in patterns.items() if re.fullmatch(p, shape)), "text")
    wants_text = "text" in kind.split(" or ") or kind == "time"
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return [text] if kind.startswith("list of") else text
    return text if wants_text and not isinstance(value, list | dict) else value
