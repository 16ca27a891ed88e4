"""From the text of config files to a Config."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from functools import cache, reduce
from typing import Any, NamedTuple

import msgspec
from msgspec import inspect

from covey.core.config.lines import line_of
from covey.core.config.schema import Config
from covey.core.config.values import Duration
from covey.core.errors import UsageError
from covey.core.text import nearest

Raw = dict[str, Any]
MAX_CONFIG_BYTES = 1 << 20


class Layer(NamedTuple):
    origin: str
    values: Raw
    text: str = ""

    def place(self, path: Sequence[str]) -> str:
        """The file, and the key's line if it can be told."""
        line = line_of(self.text, path) if path else None
        return f"{self.origin}:{line}" if line else self.origin


class Setting(NamedTuple):
    path: tuple[str, ...]
    value: Any
    plain: bool

    @property
    def key(self) -> str:
        return ".".join(part if re.fullmatch(r"[\w-]+", part) else repr(part) for part in self.path)


def parse(origin: str, data: bytes) -> Layer:
    if len(data) > MAX_CONFIG_BYTES:
        raise UsageError(f"{origin} is larger than 1 MiB", "is it really a config file?")
    try:
        text = data.decode("utf-8-sig")
        return Layer(origin, tomllib.loads(text), text)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{origin} is not UTF-8 (line {line})", "save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        last = text.rstrip().count("\n") + 1
        cause = str(error).replace("at end of document", f"at line {last}, where the file ends")
        raise UsageError(f"{origin} is not valid TOML: {cause}", "correct that line") from None


def settings(layer: Layer) -> list[Setting]:
    """Each value that a layer sets. An unknown key is an error."""
    return list(_walk(layer, (), layer.values, _schema(), plain=False))


def merge(lower: Raw, upper: Raw) -> Raw:
    """Tables merge key by key; any other value of `upper` wins whole."""
    return lower | {
        key: merge(lower[key], value)
        if isinstance(value, dict) and isinstance(lower.get(key), dict)
        else value
        for key, value in upper.items()
    }


def combine(layers: Sequence[Layer]) -> Config:
    """The later layer wins."""
    for layer in layers:
        settings(layer)
    try:
        return _convert(layers)
    except msgspec.ValidationError as error:
        raise _blame(layers, str(error)) from None


def _convert(layers: Sequence[Layer], only_agent: str | None = None) -> Config:
    values: Raw = reduce(merge, (layer.values for layer in layers), {})
    if isinstance(agents := values.get("agents"), dict):
        values["agents"] = {name: _extended(agents, [name]) for name in agents}
    if only_agent is not None:
        values["agents"] = {only_agent: values["agents"][only_agent]}
    return msgspec.convert(values, Config, dec_hook=lambda _, value: Duration.parse(value))


def _extended(agents: Raw, chain: list[str]) -> Any:
    """The last agent of `chain`, over all that it extends."""
    own = agents[chain[-1]]
    parent = own.get("extends") if isinstance(own, dict) else None
    if not isinstance(parent, str):
        return own
    if parent in chain or not isinstance(agents.get(parent), dict):
        problem = "leads in a circle" if parent in chain else "names no agent"
        raise UsageError(
            f'agents.{chain[-1]}: extends = "{parent}" {problem}',
            f"{nearest(parent, agents.keys() - chain)}`covey agent list` shows them",
        )
    return merge(_extended(agents, [*chain, parent]) | {"display_name": None}, own)


def _blame(layers: Sequence[Layer], message: str) -> UsageError:
    """Name the file and the key. msgspec leaves an agent's name out of its path."""

    def fails(layers: Sequence[Layer], agent: str | None = None) -> bool:
        try:
            _convert(layers, agent)
        except msgspec.ValidationError as error:
            return str(error) == message
        return False

    size = next(size for size in range(1, len(layers) + 1) if fails(layers[:size]))
    cause, _, path = message.partition(" - at `")
    key = path.strip("`").replace("key` in `", "").removeprefix("$.")
    if key.startswith("agents[...]"):
        names = (name for layer in layers[:size] for name in layer.values.get("agents", {}))
        key = key.replace("[...]", "." + next(n for n in names if fails(layers[:size], n)), 1)
    cause = cause.replace("Object missing required field", "it needs").replace(" | null", "")
    keys = re.findall(r"[^.\[\]]+", re.sub(r"\[(\d+|\.\.\.)\]$", "", key))
    if choices := _choices(_schema(), keys):
        cause = f"it must be one of {', '.join(choices)}"
    return UsageError(
        f"{layers[size - 1].place(keys)}: {key}: {cause[0].lower()}{cause[1:]}",
        "correct it; `covey config schema --markdown` lists every setting",
    )


@cache
def _schema() -> inspect.Type:
    return inspect.type_info(Config)


def _choices(kind: inspect.Type, keys: Sequence[str]) -> list[str]:
    """The words that this setting takes, if it takes nothing else."""
    match kind:
        case inspect.Metadata(type=inner):
            return _choices(inner, keys)
        case inspect.UnionType(types=(inner, inspect.NoneType())):
            return _choices(inner, keys)
        case inspect.StructType(fields=fields) if keys:
            return [c for f in fields if f.name == keys[0] for c in _choices(f.type, keys[1:])]
        case inspect.DictType(value_type=inner) if keys:
            return _choices(inner, keys[1:])
        case inspect.LiteralType(values=values) if not keys:
            return list(map(str, values))
    return []


def _unknown(layer: Layer, path: tuple[str, ...], fields: dict[str, inspect.Type]) -> UsageError:
    homes = [
        ".".join((*path[:-1], name, path[-1]))
        for name, kind in fields.items()
        if isinstance(table := getattr(kind, "type", kind), inspect.StructType)
        and any(field.name == path[-1] for field in table.fields)
    ]
    hint = f"did you mean {' or '.join(homes)}? " if homes else nearest(path[-1], fields)
    return UsageError(
        f"{layer.place(path)}: unknown setting {Setting(path, None, False).key}",
        f"{hint}`covey config schema --markdown` lists every setting",
    )


def _walk(
    layer: Layer, path: tuple[str, ...], value: Any, kind: inspect.Type, *, plain: bool
) -> Iterator[Setting]:
    if isinstance(kind, inspect.Metadata):
        plain = plain or bool(kind.extra and kind.extra.get("plain"))
        kind = kind.type
    if isinstance(kind, inspect.UnionType) and isinstance(value, dict):
        kind = next((each for each in kind.types if isinstance(each, inspect.StructType)), kind)
    if isinstance(kind, inspect.StructType) and isinstance(value, dict):
        fields = {field.name: field.type for field in kind.fields}
        for key, inner in value.items():
            if key not in fields:
                raise _unknown(layer, (*path, key), fields)
            yield from _walk(layer, (*path, key), inner, fields[key], plain=plain)
    elif isinstance(kind, inspect.DictType) and isinstance(value, dict):
        for key, inner in value.items():
            yield from _walk(layer, (*path, key), inner, kind.value_type, plain=plain)
    else:
        if isinstance(kind, inspect.VarTupleType) and isinstance(value, list):
            for item in value:
                list(_walk(layer, path, item, kind.item_type, plain=plain))
        yield Setting(path, value, plain)
