"""What settings are made of."""

import re
from typing import Annotated, Literal

from msgspec import Meta, Struct

PLAIN = Meta(extra={"plain": True})
"""Marks a setting that neither runs a program nor widens access. All others need trust."""

Positive = Annotated[int, Meta(ge=1)]
Natural = Annotated[int, Meta(ge=0)]
Text = Annotated[str, Meta(min_length=1)]
Args = tuple[str, ...]
Permissions = Literal["manual", "auto", "full-auto"]

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_PART = re.compile(r"(\d+(?:\.\d+)?)\s*([smhd])\s*")


class Table(Struct, frozen=True, kw_only=True):
    """Base of every table of settings."""


class Duration(float):
    """Seconds, written as "90s", "20m", "1h30m" or "7d"."""

    @classmethod
    def parse(cls, value: object) -> "Duration":
        if value in ("0", 0):
            return cls(0)
        if not isinstance(value, str) or not value or _PART.sub("", value):
            raise ValueError(f'Expected a time such as "90s", "20m" or "24h", got {value!r}')
        return cls(sum(float(size) * _SECONDS[unit] for size, unit in _PART.findall(value)))

    def __str__(self) -> str:
        unit = next((unit for unit in "dhm" if self and self % _SECONDS[unit] == 0), "s")
        return f"{self / _SECONDS[unit]:g}{unit}"
