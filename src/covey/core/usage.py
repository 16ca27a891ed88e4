"""Tokens and cost, each counted once."""

from collections.abc import Iterable

from msgspec import Struct


class Usage(Struct, frozen=True, omit_defaults=True):
    input_tokens: int = 0
    """Cached ones included."""
    output_tokens: int = 0
    usd: float = 0

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            round(self.usd + other.usd, 9),
        )

    def since(self, earlier: "Usage") -> "Usage":
        """What a running total has gained. One that fell has started again from nothing."""
        if self.tokens < earlier.tokens or self.usd < earlier.usd:
            return self
        return self + Usage(-earlier.input_tokens, -earlier.output_tokens, -earlier.usd)


def total(usages: Iterable[Usage]) -> Usage:
    return sum(usages, Usage())
