"""`[go]`, and the other tables of unattended work."""

import re
from typing import Annotated, Literal

from msgspec import Meta

from covey.core.config.values import PLAIN, Duration, Natural, Positive, Table
from covey.core.usage import Usage


class Budget(Table, frozen=True):
    """0 is no limit. Tokens count only where the agent reports no cost."""

    usd: Annotated[float, Meta(ge=0)] = 0
    tokens: Natural = 0

    def exceeded_by(self, usages: list[Usage]) -> str | None:
        if 0 < self.usd <= sum(usage.usd for usage in usages):
            return f"${self.usd:g}"
        if 0 < self.tokens <= sum(usage.tokens for usage in usages if not usage.usd):
            return f"{self.tokens:,} tokens"
        return None


class TaskBudget(Budget, frozen=True):
    usd: Annotated[float, Meta(ge=0)] = 10
    tokens: Natural = 20_000_000


class Go(Table, frozen=True):
    jobs: Annotated[Positive, PLAIN] = 4
    agents: Annotated[str, PLAIN] = ""
    workers: Annotated[Literal["session", "fixed"], PLAIN] = "session"
    flow: Annotated[Literal["direct", "phases", "goal"] | None, PLAIN] = None
    fix_rounds: Annotated[Natural, PLAIN] = 3
    timeout: Annotated[Duration, PLAIN] = Duration(60 * 60)
    task_budget: TaskBudget = TaskBudget()
    budget: Budget = Budget()

    def __post_init__(self) -> None:
        if self.agents and not re.fullmatch(
            r"(\s*[\w.-]+\s*(:\s*[1-9]\d*\s*)?(,|$))+", self.agents
        ):
            raise ValueError('agents should read like "claude:2,codex:2"')

    def caps(self, jobs: int) -> dict[str, int]:
        parts = (each.partition(":") for each in self.agents.split(",") if each.strip())
        return {name.strip(): int(cap or jobs) for name, _, cap in parts}


class Correction(Table, frozen=True):
    escalate_after_cycles: Positive = 3
    on_exhausted: Literal["escalate", "abandon"] = "escalate"


class Escalation(Table, frozen=True):
    enabled: bool = True
    timeout_seconds: Annotated[Positive, PLAIN] = 1800
