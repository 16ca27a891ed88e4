"""A settings file's text, changed one key at a time with all else left as it was written."""

import json
import re
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable

from covey.core.config.reading import Raw, parse
from covey.core.errors import CoveyError, UsageError

Keys = Sequence[str]
_BOM = b"\xef\xbb\xbf"


class Document:
    """None stands for a key that is not there."""

    def __init__(self, origin: str, data: bytes) -> None:
        self.origin = origin
        self.values = self._parse(data)
        self._bom = _BOM if data.startswith(_BOM) else b""
        self._newline = "\r\n" if data.count(b"\r\n") == data.count(b"\n") > 0 else "\n"
        self.text = data.decode("utf-8-sig").replace(self._newline, "\n")

    def get(self, keys: Keys) -> Any:
        value: Any = self.values
        for depth, key in enumerate(keys):
            if not isinstance(value, dict):
                raise UsageError(
                    f"{self.origin}: {'.'.join(keys[:depth])} should be a table", "correct it"
                )
            if (value := value.get(key)) is None:
                break
        return value

    def depth(self, keys: Keys) -> int:
        """How many of the keys are there."""
        return sum(self.get(keys[:size]) is not None for size in range(1, len(keys) + 1))

    def put(self, keys: Keys, value: Any) -> None:
        """Makes the tables on the way. A value of None deletes the key."""
        if repr(self.get(keys)) != repr(value):  # To ==, true is 1.
            values = _with(self.values, keys, value)
            self.text = self._rewritten(keys, value, values)
            self.values = values

    def encode(self) -> bytes:
        # JSON may hold half of a surrogate pair, and this spells it as JSON does.
        return self._bom + self.text.replace("\n", self._newline).encode(errors="backslashreplace")

    def _parse(self, data: bytes) -> Raw:
        raise NotImplementedError

    def _rewritten(self, keys: Keys, value: Any, values: Raw) -> str:
        raise NotImplementedError


class Json(Document):
    def _parse(self, data: bytes) -> Raw:
        try:
            values = json.loads(data.decode("utf-8-sig").strip() or "{}")
        except ValueError as error:
            raise UsageError(f"{self.origin} is not plain JSON: {error}", "correct it") from None
        if not isinstance(values, dict):
            raise UsageError(f"{self.origin} is not a JSON object", "correct it")
        return values

    def _rewritten(self, keys: Keys, value: Any, values: Raw) -> str:
        found = re.search(r"\n([ \t]+)\S", self.text)
        indent = found[1] if found else None if self.values else "  "
        ending = self.text[len(self.text.rstrip()) :] if self.text else "\n"
        return json.dumps(values, indent=indent, ensure_ascii=False) + ending


class Toml(Document):
    def _parse(self, data: bytes) -> Raw:
        return parse(self.origin, data).values

    def _rewritten(self, keys: Keys, value: Any, values: Raw) -> str:
        """What tomlkit writes is read back, since it mistakes some layouts."""
        for edit in (self._dropped,) if value is None else (self._appended, self._in_place):
            with suppress(TOMLKitError, tomllib.TOMLDecodeError):
                text = edit(keys, value)
                if _pruned(tomllib.loads(text)) == _pruned(values):
                    return text
        raise CoveyError(
            f"Covey cannot change {'.'.join(keys)} in {self.origin} and keep its layout",
            "edit the file by hand",
        )

    def _appended(self, keys: Keys, value: Any) -> str:
        """A new table goes last: tomlkit would put it between another table and its comment."""
        gap = "\n" if self.text.endswith("\n") else "\n\n" if self.text else ""
        return self.text + gap + tomlkit.dumps(_with({}, keys, value))

    def _in_place(self, keys: Keys, value: Any) -> str:
        table: Any
        table = document = tomlkit.parse(self.text)
        depth = self.depth(keys[:-1])
        for key in keys[:depth]:
            table = table[key]
        value = _with({}, keys[depth:], value)[keys[depth]]
        table[keys[depth]] = _inline(value) if isinstance(table, InlineTable) else value
        return document.as_string()

    def _dropped(self, keys: Keys, _: None) -> str:
        """tomlkit takes the comment above a table for the end of the one before it."""
        table: Any
        table = document = tomlkit.parse(self.text)
        for key in keys[:-1]:
            table = table[key]
        del table[keys[-1]]
        old, new = self.text.splitlines(True), document.as_string().splitlines(True)
        lines: list[str] = []
        for kind, start, end, first, last in SequenceMatcher(None, old, new, False).get_opcodes():
            lines += new[first:last]
            if kind == "delete":
                lines += _closing_comments(old[start:end])
        text = "".join(lines)
        return text if self.text.endswith("\n\n") else re.sub(r"\n\n\Z", "\n", text)


def _closing_comments(lines: list[str]) -> list[str]:
    code = [at for at, line in enumerate(lines) if line.strip()[:1] not in ("", "#")]
    rest = lines[code[-1] + 1 :] if code else lines
    return "".join(rest).lstrip("\n").splitlines(True)


def _with(values: Raw, keys: Keys, value: Any) -> Raw:
    first, *rest = keys
    if rest:
        return values | {first: _with(values.get(first) or {}, rest, value)}
    if value is None:
        return {key: kept for key, kept in values.items() if key != first}
    return values | {first: value}


def _pruned(values: Raw) -> Raw:
    """Without empty tables: one that had no header goes with its last key."""
    inner = {k: _pruned(v) if isinstance(v, dict) else v for k, v in values.items()}
    return {key: value for key, value in inner.items() if value != {}}


def _inline(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update({key: _inline(inner) for key, inner in value.items()})
    return table
