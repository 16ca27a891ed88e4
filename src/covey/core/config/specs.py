"""`[specs]` and `[opsx]`."""

from typing import Literal

from covey.core.config.values import Table, Text

Format = Literal["openspec", "markdown", "speckit", "superpowers"]


class Specs(Table, frozen=True):
    dir: Text | None = None
    type: Format | None = None


class Opsx(Table, frozen=True):
    role_gating: Literal["warn", "block", "off"] = "warn"
