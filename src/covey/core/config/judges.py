"""`[governance]` and `[audit]`."""

from typing import Literal

from covey.core.config.values import Table

Judge = Literal["review", "audit", "spec", "docs"]


class Governance(Table, frozen=True):
    adr: str | None = None
    test_strategy: str | None = None
    security: str | None = None
    dod: str | None = None
    constitution: str | None = None
    readme: str | None = None
    docs: str | None = None


class Audit(Table, frozen=True):
    pass
