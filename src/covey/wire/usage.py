"""`covey usage --json`."""

from msgspec import Struct


class Spending(Struct, frozen=True, kw_only=True):
    task: str | None = None
    """Null, as are the next three, where the rows are not split by it or it is not known."""
    phase: str | None = None
    agent: str | None = None
    model: str | None = None
    runs: int
    unmetered: int
    """The runs that reported nothing, as interactive ones never do."""
    input_tokens: int
    output_tokens: int
    usd: float


class UsageReport(Struct, frozen=True, kw_only=True):
    version: int = 1
    by: list[str]
    rows: list[Spending]
    total: Spending
