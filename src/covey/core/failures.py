"""Comparing red gates."""

import re

from covey.core.verdict import Verdict


def same_failure(one: Verdict, other: Verdict) -> bool:
    """Apart from numbers, such as times, counts of passed tests and the checkout's own."""

    def gist(verdict: Verdict) -> tuple[str, str | None, str]:
        return verdict.command, verdict.problem, re.sub(r"[\d.\s]+", "", verdict.output)

    return gist(one) == gist(other)
