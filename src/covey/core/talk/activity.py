"""What a worker is doing: by its hooks' reports, else by its title and its screen."""

import re
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from covey.core.config.agent import Agent, Profile
from covey.core.config.schema import Supervisor
from covey.core.talk.presence import Presence
from covey.core.task import Activity

Moment = Literal[
    "started",
    "prompted",
    "tool",
    "tooled",
    "asks",
    "answered",
    "rests",
    "interrupted",
    "limited",
    "wake",
    "other",
]
_AFTER: dict[Moment, Activity] = {
    "prompted": "working",
    "tool": "working",
    "tooled": "working",
    "asks": "waiting",
    "answered": "working",
    "rests": "idle",
    "interrupted": "idle",
    "limited": "limited",
}
_ANY_DIALOG = re.compile(r"(?i)[\[(]y(es)?/no?[\])]\W{0,3}$|press enter to (continue|confirm)\W*$")


class Report(Struct, frozen=True, kw_only=True):
    """One call of a hook."""

    moment: Moment
    payload: dict[str, Any]
    conversation: str | None = None
    call: str = ""
    """The same for a tool call's prompt and for its result."""
    text: str = ""
    """Of a prompt, all that a person needs to answer it."""
    rule: str | None = None
    choices: tuple[str, ...] = ()
    only_read: bool = False
    """Its tool is known to change no file."""


def after_report(presence: Presence, report: Report, now: float) -> Presence:
    conversation = report.conversation or presence.conversation
    presence = replace(presence, hooked=True, conversation=conversation)
    return doing(presence, _AFTER.get(report.moment, presence.activity), now)


def doing(presence: Presence, activity: Activity, now: float) -> Presence:
    return (
        presence
        if activity == presence.activity
        else replace(presence, activity=activity, since=now)
    )


def read_screen(agent: Agent, title: str, screen: str) -> Activity:
    """Idle only on positive evidence, since Covey types into an idle pane."""
    screen = screen.rstrip()
    by_title, by_screen = _match(agent.title, title), _match(agent.screen, screen)
    if "waiting" in (by_title, by_screen) or _ANY_DIALOG.search(screen[-200:]):
        return "waiting"
    if by_title == "idle" and by_screen is None and agent.screen.idle is not None:
        return "unknown"  # Something covers its input line.
    if found := (by_screen if by_title == "idle" else by_title) or by_title or by_screen:
        return found
    if agent.screen.idle is not None:
        return "unknown"  # As with a person's unsent draft in its input line.
    ready = list(re.finditer(agent.ready_pattern or "(?!)", screen + " ", re.MULTILINE))
    return "idle" if ready and "\n" not in screen[ready[-1].end() :] else "unknown"


def after_screen(presence: Presence, seen: Activity, now: float) -> Presence:
    """Hooks win. The screen fills their gaps: none tells of a dialog's yes, or of a dead turn."""
    if not presence.hooked:
        young = presence.activity == "starting" and now - presence.since < 2
        return presence if young and seen == "unknown" else doing(presence, seen, now)
    # The screen lags behind a report, so it counts only once that has stood for a while.
    patience = 5 if (presence.activity, seen) == ("working", "idle") else 1.5
    if seen == "unknown" or now - presence.since < patience:
        return presence
    return (
        presence if (presence.activity, seen) == ("limited", "idle") else doing(presence, seen, now)
    )


def why_stuck(presence: Presence, progress: float, now: float, limits: Supervisor) -> str | None:
    """`progress` is when it last reported, or changed its files."""
    waited, quiet = now - presence.since, now - max(progress, presence.since)
    if presence.activity == "waiting" and 0 < limits.blocked_on_supervisor_window_seconds < waited:
        return "it has waited long for an answer"
    if (
        presence.activity in ("working", "unknown")
        and 0 < limits.no_progress_window_seconds < quiet
    ):
        return "it has made no progress for a long time"
    if 0 < limits.context_bloat_threshold_k * 1000 <= presence.context_tokens:
        return f"its context has grown past {limits.context_bloat_threshold_k}k tokens"
    return None


def _match(profile: Profile, text: str) -> Activity | None:
    patterns: tuple[tuple[Activity, str | None], ...] = (
        ("waiting", profile.waiting),
        ("limited", profile.limited),
        ("working", profile.working),
        ("idle", profile.idle),
    )
    return next((name for name, p in patterns if p and re.search(p, text, re.MULTILINE)), None)
