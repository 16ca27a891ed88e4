"""Rate limits: an agent that has hit one is parked, for every task, until it ends."""

import time

from covey.app.context import Context

_UNSTATED_SECONDS = 15 * 60


def park(ctx: Context, agent: str, until: float | None) -> float:
    # A reset that has passed by this clock would have it launched again and again.
    until = max(until, time.time() + 1) if until else time.time() + _UNSTATED_SECONDS
    with ctx.store.transaction():
        ctx.store.parked.put("agents", parked(ctx) | {agent: until})
        ctx.store.emit("parked", agent=agent, until=until)
    return until


def parked(ctx: Context) -> dict[str, float]:
    found = ctx.store.parked.get("agents") or {}
    return {agent: until for agent, until in found.items() if until > time.time()}


def limited(agent: str, until: float) -> str:
    return f"{agent} has hit a rate limit, until {time.strftime('%a %H:%M', time.localtime(until))}"
