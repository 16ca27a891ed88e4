"""What keeps going wrong, read from the event log."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct, convert

from covey.core.event import Event
from covey.core.judging.replies import Opinion
from covey.core.talk.inbox import Item
from covey.core.text import count, listed, one_line

CATEGORIES = (
    "recurring_failure_shape",
    "doc_gap",
    "adr_drift",
    "scope_mistake",
    "tooling_friction",
    "conflict_event",
    "stuck_duration",
    "recovery_cycles",
    "correction_exhausted",
    "permission_pattern",
)
JUDGED = CATEGORIES[:5]
EVENTS = (
    *("stage", "launched", "mail", "inbox", "settled"),
    *("conflict", "denied", "flaky", "parked", "role-violation"),
)
"""The types that anything is learned from, besides "judged"."""

_ONLY_IF_REPEATED = ("recurring_failure_shape", "tooling_friction", "permission_pattern")
_FILLER = frozenset({"the", "and", "for", "that", "this", "with", "are", "its", "has", "from"})
_ALIKE = 0.6


class Learning(Struct, frozen=True, kw_only=True):
    category: str
    text: str
    times: int
    tasks: tuple[str, ...]
    last: float


class _Sighting(NamedTuple):
    category: str
    text: str
    tasks: Sequence[str | None]
    time: float


def learned(events: Sequence[Event], prompts: Iterable[Item]) -> list[Learning]:
    """By category, and in each the most widespread first."""
    asked = (
        _Sighting("permission_pattern", f"asked for {item.rule}", [item.task], item.time)
        for item in prompts
    )
    seen = [*_findings(events), *_incidents(events), *_rounds(events), *_waits(events), *asked]
    found = [each for each in _gathered(seen) if _is_worth_listing(each)]
    return sorted(found, key=lambda x: (CATEGORIES.index(x.category), -len(x.tasks), -x.last))


def recurring_findings(events: Sequence[Event]) -> list[Learning]:
    """What judges have found in more than one task, the most widespread first."""
    found = [each for each in _gathered(_findings(events)) if len(each.tasks) > 1]
    return sorted(found, key=lambda each: (-len(each.tasks), -each.last))


def _is_worth_listing(learning: Learning) -> bool:
    if learning.category == "recurring_failure_shape":
        return len(learning.tasks) > 1
    return learning.times > 1 or learning.category not in _ONLY_IF_REPEATED


def _gathered(sightings: Iterable[_Sighting]) -> Iterator[Learning]:
    groups: dict[tuple[str, str], list[_Sighting]] = {}
    for each in sightings:
        groups.setdefault((each.category, each.text), []).append(each)
    for (category, text), group in groups.items():
        tasks = tuple(dict.fromkeys(name for each in group for name in each.tasks if name))
        last = max(each.time for each in group)
        yield Learning(category=category, text=text, times=len(group), tasks=tasks, last=last)


def _findings(events: Sequence[Event]) -> Iterator[_Sighting]:
    """No judge words a thing the same way twice, so one that is like an earlier one becomes it."""
    known: dict[frozenset[str], tuple[str, str]] = {}
    for event in (event for event in events if event.type == "judged"):
        opinions = convert(event.data["opinions"], list[Opinion])
        for finding in (finding for opinion in opinions for finding in opinion.findings):
            if not (finding.blocking or finding.lesson or finding.category in JUDGED):
                continue
            text = one_line(finding.lesson or finding.text, 200)
            words = frozenset(re.findall(r"\w{3,}", text.lower())) - _FILLER or frozenset([text])
            like = next((k for k in known if len(k & words) >= _ALIKE * len(k | words)), words)
            category = finding.category if finding.category in JUDGED else JUDGED[0]
            yield _Sighting(*known.setdefault(like, (category, text)), [event.task], event.time)


def _incidents(events: Sequence[Event]) -> Iterator[_Sighting]:
    for event in events:
        data, tasks = event.data, [event.task]
        reason = str(data.get("reason") or "") if event.type == "stage" else ""
        if event.type == "conflict":
            what = "conflict_event", f"conflict in {listed(data['files'])}"
            tasks = data["between"]
        elif event.type == "denied":
            command = " ".join(data["detail"].split()[:2])
            what = "permission_pattern", f"was denied {data['tool']} {command}".strip()
        elif event.type == "flaky":
            what = "tooling_friction", f"the {data['gate']} gate is flaky"
        elif event.type == "role-violation":
            what = "scope_mistake", "archived an OpenSpec change"
        elif event.type == "parked":
            what = "tooling_friction", f"{data['agent']} hit its rate limit"
        elif gate := re.match(r"(the \S+ gate \(`.*`\))", reason):
            what = "recurring_failure_shape", f"{one_line(gate[1], 200)} was red"
        elif re.match("it (conflicts|fails only together) with", reason):
            what = "conflict_event", one_line(reason, 200)
        else:
            continue
        yield _Sighting(*what, tasks, event.time)


def _rounds(events: Sequence[Event]) -> Iterator[_Sighting]:
    """A headless task's rounds are stages, and an interactive one's are mail."""
    rounds: dict[str | None, int] = {}
    agents: dict[str | None, str] = {}
    for event in events:
        data, task = event.data, event.task
        if event.type == "launched":
            agents[task] = data["agent"]
        elif event.type == "mail" and data["kind"] == "feedback":
            rounds[data["to"]] = rounds.get(data["to"], 0) + 1
        elif event.type != "stage":
            continue
        elif data["from"] is None:
            rounds.pop(task, None)
        elif data["to"] == "fixing" and data["from"] != "held":
            rounds[task] = rounds.get(task, 0) + 1
        elif data["to"] == "ready" and (spent := rounds.pop(task, 0)):
            text = f"passed after {count(spent, 'fix round')}"
            yield _Sighting("recovery_cycles", text, [task], event.time)
        elif data["to"] == "failed" and (
            found := re.search(r" after (\d+ fix rounds?)\Z", data["reason"] or "")
        ):
            text = f"{agents.get(task, 'its agent')} had not passed after {found[1]}"
            yield _Sighting("correction_exhausted", text, [task], event.time)


def _waits(events: Sequence[Event]) -> Iterator[_Sighting]:
    settled = {event.data["item"]: event.time for event in events if event.type == "settled"}
    for event in events:
        if event.type == "inbox" and event.data["kind"] in ("blocked", "stuck"):
            end = settled.get(event.data["item"])
            how = "with no end yet" if end is None else f"for {_span(end - event.time)}"
            text = f"{event.data['kind']} {how}: {event.data['text']}"
            yield _Sighting("stuck_duration", text, [event.task], event.time)


def _span(seconds: float) -> str:
    return f"{seconds:.0f}s" if seconds < 120 else f"{seconds / 60:.0f}m"
