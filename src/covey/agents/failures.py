"""Telling a missing login and a rate limit from other failures, by what a CLI says."""

import re
from datetime import datetime, timedelta

from covey.core.transcript import Outcome

_STATUS = r"(?:status|error|code|http)\W{1,4}"
_LOGGED_OUT = (
    r"(?i)not (?:logged|signed) in|(?:please|need to) (?:run \S+ )?/?(?:log|sign) ?in\b"
    r"|authentication(?: required| failed|_?error)|no authentication information|unauthenticated"
    rf"|(?:invalid|incorrect|missing) api key|api key not valid|401 unauthorized|{_STATUS}401\b"
)
_LIMITED = (
    r"(?i)(?:usage|rate)[ _-]?limit|hit your .{0,20}limit|quota exceeded|too many requests"
    rf"|(?:exceeded|exhausted) your|resource.exhausted|{_STATUS}429\b"
)
_RESET = r"(?i)\b(?:resets?|again|retry|until)\b"
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"
_CLOCK = (
    rf"(?: at| on)? (?:(?P<month>{_MONTHS.replace(' ', '|')})\w* (?P<day>\d\d?)(?:st|nd|rd|th)?,?"
    r"(?: (?P<year>\d{4}))?(?: at)? )?(?P<hour>\d\d?)(?=:\d\d| ?[ap]m)(?::(?P<minute>\d\d))?"
    r" ?(?P<half>[ap]m)?(?: ?\(?(?P<zone>UTC|\w+/[\w/+-]+))?"
)
_SPAN = (
    r"(\d{1,6}(?:\.\d+)?) ?(d(?:ays?)?|h(?:ours?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)(?![a-z])"
)
_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}


def failure(text: str, status: object = None) -> Outcome:
    """`status` is that of the HTTP response, where the CLI names it."""
    return refusal(text, status) or Outcome("failed", text)


def refusal(text: str, status: object = None) -> Outcome | None:
    text = text[:4000]
    if status == 401 or (status != 429 and re.search(_LOGGED_OUT, text)):
        return Outcome("logged-out", text)
    if status == 429 or re.search(_LIMITED, text):
        return Outcome("limited", text, reset_time(text, datetime.now()))
    return None


def reset_time(text: str, now: datetime) -> float | None:
    """As in "resets 3pm (Europe/Paris)", "try again in 2h 5m" or "at Jan 3rd, 2027 6:13 PM"."""
    try:
        if found := re.search(r"limit reached\|(\d{10})\b", text):
            return float(found[1])
        if found := re.search(_RESET + r"(?: at)? (\d{4}-\d\d-\d\d[T ][\d:.+-]*\dZ?)", text):
            return datetime.fromisoformat(found[1]).timestamp()
        if found := re.search(rf"{_RESET} (?:in|after) ((?:{_SPAN},? ?)+)", text):
            spans = re.findall(_SPAN, found[1].lower())
            return now.timestamp() + sum(float(n) * _SECONDS[unit[0]] for n, unit in spans)
        if found := re.search(_RESET + _CLOCK, text):
            return _next(found, now).timestamp()
    except (ValueError, KeyError, OSError, OverflowError):  # No such date or zone.
        pass
    return None


def _next(stated: re.Match[str], now: datetime) -> datetime:
    from zoneinfo import ZoneInfo

    now = now.astimezone(ZoneInfo(stated["zone"])) if stated["zone"] else now
    hour = int(stated["hour"])
    if stated["half"]:
        hour = hour % 12 + 12 * (stated["half"].lower() == "pm")
    then = now.replace(hour=hour, minute=int(stated["minute"] or 0), second=0, microsecond=0)
    if not stated["month"]:
        # The stated minute may have begun already.
        return then + timedelta(days=then < now - timedelta(minutes=1))
    month = _MONTHS.split().index(stated["month"].lower()) + 1
    year = int(stated["year"] or now.year + (month < now.month))
    return then.replace(year, month, int(stated["day"]))
