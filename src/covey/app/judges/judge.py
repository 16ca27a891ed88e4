"""Asking the judges about one head."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from covey.app.context import Context
from covey.core.task import Task
from covey.core.verdict import Verdict


class Judgement(NamedTuple):
    kind: Literal["pass", "block", "none", "limited"]
    verdicts: list[Verdict]
    """One for each judge, with its findings as the output."""
    reason: str = ""
    until: float = 0
    """When a rate limit ends."""


def judge(ctx: Context, task: Task, head: str, meanwhile: Callable[[], None]) -> Judgement:
    return Judgement("pass", [])


def known_judgements(ctx: Context, task: Task, head: str) -> list[Verdict]:
    return []
