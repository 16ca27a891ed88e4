"""`covey logs --json`: one object a line."""

from typing import Any

from msgspec.structs import asdict

from covey.core.replay.rows import Shown, Unlogged
from covey.core.task import Run
from covey.core.transcript import Denied, Happening, Named, Outcome, Said, Spent, UsedTool

_TYPES = {
    Said: "text",
    UsedTool: "tool",
    Denied: "denied",
    Named: "conversation",
    Spent: "usage",
    Outcome: "outcome",
    Unlogged: "unlogged",
}


def entry(item: Run | Happening | Shown | Unlogged) -> dict[str, Any]:
    if isinstance(item, Run):
        return {"type": "run", "title": item.title, "time": item.started, "agent": item.agent}
    if isinstance(item, Shown):
        return {"type": "text", "text": item.text}
    return {"type": _TYPES[type(item)]} | asdict(item)
