"""Every setting, read from the config types: for `config show`, the manual and editors."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import msgspec
from msgspec import inspect

from covey.core.config.schema import Config

ANY_NAME = "<name>"


class Entry(NamedTuple):
    key: str
    kind: inspect.Type
    default: Any
    needs_trust: bool


def entries() -> list[Entry]:
    return list(_walk((), inspect.type_info(Config), None, plain=False))


def plain_value(value: Any) -> Any:
    """As it would be written in the file."""
    return msgspec.to_builtins(value, enc_hook=str)


def type_name(kind: inspect.Type) -> str:
    match kind:
        case inspect.Metadata():
            return type_name(kind.type)
        case inspect.UnionType():
            return " or ".join(
                type_name(t) for t in kind.types if not isinstance(t, inspect.NoneType)
            )
        case inspect.LiteralType():
            return ", ".join(f'"{value}"' for value in kind.values)
        case inspect.VarTupleType():
            return f"list of {type_name(kind.item_type)}"
    return _NAMES[type(kind)]


def json_schema(meanings: Mapping[str, str]) -> dict[str, Any]:
    """Nothing is required, since one file may complete what another begins."""
    top = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "Covey's settings"}
    return top | _schema((), inspect.type_info(Config), meanings)


_NAMES: dict[type, str] = {
    inspect.StrType: "text",
    inspect.IntType: "whole number",
    inspect.FloatType: "number",
    inspect.BoolType: "true or false",
    inspect.CustomType: "time",
    inspect.DictType: "table",
    inspect.StructType: "table",
}


def _table_in(kind: inspect.Type) -> inspect.StructType | None:
    """The table that it is, or that it is a list of, apart from being optional."""
    match kind:
        case inspect.UnionType():
            real = [each for each in kind.types if not isinstance(each, inspect.NoneType)]
            return _table_in(real[0]) if len(real) == 1 else None
        case inspect.VarTupleType():
            return _table_in(kind.item_type)
    return kind if isinstance(kind, inspect.StructType) else None


def _walk(
    path: tuple[str, ...], kind: inspect.Type, default: Any, *, plain: bool
) -> Iterator[Entry]:
    if isinstance(kind, inspect.Metadata):
        plain, kind = plain or bool(kind.extra and kind.extra.get("plain")), kind.type
    if isinstance(kind, inspect.DictType) and _table_in(kind.value_type):
        yield from _walk((*path, ANY_NAME), kind.value_type, None, plain=plain)
    elif table := _table_in(kind):
        for field in table.fields:
            own = None if field.default is msgspec.NODEFAULT else field.default
            yield from _walk((*path, field.name), field.type, own, plain=plain)
    else:
        yield Entry(".".join(path), kind, plain_value(default), not plain)


def _schema(
    path: tuple[str, ...], kind: inspect.Type, meanings: Mapping[str, str]
) -> dict[str, Any]:
    match kind:
        case inspect.Metadata():
            return _schema(path, kind.type, meanings)
        case inspect.UnionType():
            real = [each for each in kind.types if not isinstance(each, inspect.NoneType)]
            options = [_schema(path, each, meanings) for each in real]
            return options[0] if len(options) == 1 else {"anyOf": options}
        case inspect.StructType():
            fields = {f.name: _described((*path, f.name), f.type, meanings) for f in kind.fields}
            return {"type": "object", "properties": fields, "additionalProperties": False}
        case inspect.DictType():
            values = _schema((*path, ANY_NAME), kind.value_type, meanings)
            return {"type": "object", "additionalProperties": values}
        case inspect.VarTupleType():
            return {"type": "array", "items": _schema(path, kind.item_type, meanings)}
        case inspect.LiteralType():
            return {"enum": list(kind.values)}
        case inspect.IntType() | inspect.FloatType():
            bounds = {"minimum": kind.ge, "maximum": kind.le}
            name = "integer" if isinstance(kind, inspect.IntType) else "number"
            return {"type": name} | {
                key: bound for key, bound in bounds.items() if bound is not None
            }
        case inspect.CustomType():
            return {
                "type": ["string", "integer"],
                "pattern": r"^(0|(\d+(\.\d+)?\s*[smhd]\s*)+)$",
                "maximum": 0,
            }
    return {"type": "boolean" if isinstance(kind, inspect.BoolType) else "string"}


def _described(
    path: tuple[str, ...], kind: inspect.Type, meanings: Mapping[str, str]
) -> dict[str, Any]:
    meaning = meanings.get(".".join(path))
    return _schema(path, kind, meanings) | ({"description": meaning} if meaning else {})
