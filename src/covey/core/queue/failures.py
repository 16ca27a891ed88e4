"""Comparing red gates."""

import re

from covey.core.verdict import Verdict

_NAME_OR_NOISE = re.compile(r"([^\W\d]\w*(?:\[[\w.-]+\])?)|\d+(?:[a-zA-Z]\d+)*|[.\s]+")
"""Digits in a name, as in `test_1` and `test_sum[2]`, are part of it."""


def same_failure(one: Verdict, other: Verdict) -> bool:
    """Apart from numbers, such as times, counts of passed tests and the checkout's own."""

    def gist(verdict: Verdict) -> tuple[str, str | None, str]:
        return verdict.command, verdict.problem, _NAME_OR_NOISE.sub(r"\1", verdict.output)

    return gist(one) == gist(other)
