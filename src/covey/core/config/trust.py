"""What a repository's config may do only with the user's trust."""

import json
from collections.abc import Mapping
from typing import NamedTuple

from covey.core.config.reading import Layer, settings


class Change(NamedTuple):
    key: str
    trusted: str | None
    now: str | None


def guarded(layer: Layer) -> dict[str, str]:
    """The settings that run programs or widen access, each with its exact content."""
    return {setting.key: exact(setting.value) for setting in settings(layer) if not setting.plain}


def exact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True, default=str)


def changes(trusted: Mapping[str, str], now: Mapping[str, str]) -> list[Change]:
    """A removed setting counts too: dropping a gate or a protected path widens what can land."""
    return [
        Change(key, trusted.get(key), now.get(key))
        for key in sorted({*trusted, *now})
        if trusted.get(key) != now.get(key)
    ]
