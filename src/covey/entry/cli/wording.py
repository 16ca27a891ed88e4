"""Events in words."""

from covey.app.workers.limits import limited
from covey.core.event import Event
from covey.entry.cli.output import STAGE_COLOURS


def describe(event: Event) -> tuple[str, str | None, str]:
    """One word for it, that word's colour, and the detail."""
    data = event.data
    match event.type:
        case "stage":
            return data["to"], STAGE_COLOURS.get(data["to"]), (data["reason"] or "").split("\n")[0]
        case "waiting":
            return "waits", "yellow", data["reason"]
        case "parked":
            return "limited", "yellow", limited(data["agent"], data["until"])
        case "conflict":
            return (
                "collides",
                "yellow",
                f"with {data['between'][1]} in {', '.join(data['files'][:5])}",
            )
        case "denied":
            return "denied", "yellow", f"{data['tool']} {data['detail']}"
    return event.type, None, " ".join(f"{key}={_brief(value)}" for key, value in data.items())


def _brief(value: object) -> str:
    if isinstance(value, list):
        return ",".join(map(_brief, value))
    text = str(value)
    return text[:10] if len(text) in (40, 64) and text.isalnum() else text
