"""The line that a key is on, which tomllib does not keep."""

import re
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

_MARK = "covey-marks-this-key"
_MOST_TRIES = 50


def line_of(text: str, path: Sequence[str]) -> int | None:
    """Renames each place that spells the key in turn, and lets the parser say which one it is."""
    spelled = re.finditer(rf"""(?<![\w-]){re.escape(path[-1])}(?=["']?[ \t]*[=.\]])""", text)
    for found in islice(spelled, _MOST_TRIES):
        with suppress(tomllib.TOMLDecodeError):
            renamed = tomllib.loads(text[: found.start()] + _MARK + text[found.end() :])
            if _holds(renamed, [*path[:-1], _MARK]):
                return text.count("\n", 0, found.start()) + 1
    return None


def _holds(value: Any, path: Sequence[str]) -> bool:
    if not path:
        return True
    if isinstance(value, list):
        if path[0].isdecimal():
            return any(_holds(item, path[1:]) for item in value[int(path[0]) :][:1])
        return any(_holds(item, path) for item in value)
    return isinstance(value, dict) and path[0] in value and _holds(value[path[0]], path[1:])
