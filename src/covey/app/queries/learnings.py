"""What keeps going wrong in this repository, for a person and for later workers."""

import json
from collections.abc import Sequence

from covey.app.context import Context
from covey.app.prompts import render
from covey.core.event import Event
from covey.core.learnings import EVENTS, Learning, learned, recurring_findings

_MOST_EVENTS = 50_000
_MOST_JUDGEMENTS = 200
_MOST_TOLD = 5


def learnings(ctx: Context, category: str | None = None) -> list[Learning]:
    if not ctx.config.supervisor.learnings:
        return []
    events = [*_latest(ctx, EVENTS, _MOST_EVENTS), *_latest(ctx, ["judged"], _MOST_JUDGEMENTS)]
    prompts = (item for item in ctx.store.inbox.recent() if item.kind == "prompt" and item.rule)
    return [each for each in learned(events, prompts) if category in (None, each.category)]


def lessons(ctx: Context) -> str | None:
    """What a worker is told. A judge wrote it after reading an agent's work, so it is quoted."""
    if not ctx.config.supervisor.learnings:
        return None
    found = recurring_findings(_latest(ctx, ["judged"], _MOST_JUDGEMENTS))[:_MOST_TOLD]
    quoted = "\n".join(f"> {json.dumps(each.text, ensure_ascii=False)}" for each in found)
    return render(ctx, "lessons", findings=quoted) if found else None


def _latest(ctx: Context, types: Sequence[str], most: int) -> list[Event]:
    """Oldest first."""
    rows = ctx.store.query(
        "SELECT seq, time, type, task, data FROM events"
        f" WHERE type IN ({', '.join('?' * len(types))}) ORDER BY seq DESC LIMIT ?",
        *(*types, most),
    )
    return [
        Event(seq, at, kind, task, json.loads(data)) for seq, at, kind, task, data in rows[::-1]
    ]
