"""`covey events --json`: one flat object a line."""

from typing import Any

from covey.core.event import Event


def flat(event: Event) -> dict[str, Any]:
    return {
        "seq": event.seq,
        "time": event.time,
        "type": event.type,
        "task": event.task,
    } | event.data
