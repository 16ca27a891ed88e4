"""Numbered requirements, and the rules for a feature, fix or improvement spec."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from covey.specs.document import Document, plain
from covey.specs.model import Problem

SECTIONS = {
    "features": (
        *("Feature description", "Scope", "Requirements", "Success criteria", "Activation path"),
    ),
    "improvements": ("Description", "Reason", "Scope", "Requirements", "Success criteria"),
    "fixes": ("Symptom", "Root cause", "Expected behavior", "Unchanged behavior"),
}
_REQUIREMENT = re.compile(r"\s*(?:[-*+]|\d{1,9}[.)]|\|)\s*(?:\[.\]\s*)?[*_`]*((?:FR|SC)-\d+)")
_PLACEHOLDER = re.compile(r"\{[^{}]*\}|\bTODO\b|\?\?\?|\[(?:NEEDS )?CLARIF[^\]]{0,200}\]")
_TECHNOLOGY = re.compile(
    r"\b(API|REST|GraphQL|gRPC|HTTPS?|JSON|JWT|OAuth|SQL|SQLite|Postgres(?:QL)?|MySQL|MongoDB"
    r"|Redis|Kafka|Docker|Kubernetes|React|WebSocket)\b"
)


class Requirement(NamedTuple):
    id: str
    line: int
    text: str


def listed_in(document: Document) -> list[Requirement]:
    return [
        Requirement(found[1], n, document.between(n, document.item_ends.get(n, n)))
        for n, line in document.prose.items()
        if (found := _REQUIREMENT.match(line))
    ]


def problems(document: Document, kind: str) -> Iterator[Problem]:
    yield from _sections(document, kind)
    for number, line in document.prose.items():
        if found := _PLACEHOLDER.search(re.sub(r"`[^`]*`", "", line)):
            yield document.problem(number, f"{found[0][:60]} is a placeholder; fill it in")
    yield from _requirements(document)
    front = document.front
    if front.text("priority") is None:
        yield document.problem(1, "the front matter needs a priority, such as P1")
    if (front.text("effort") or "").upper() not in ("XS", "S", "M", "L"):
        yield document.problem(front.line("effort"), "effort takes XS, S, M or L; split more")


def _sections(document: Document, kind: str) -> Iterator[Problem]:
    titled = {h.line for h in document.headings}
    named = [
        (h.text.lower().lstrip("0123456789. ").replace("iour", "ior"), h) for h in document.headings
    ]
    for section in SECTIONS[kind]:
        heading = next(
            (h for name, h in named if h.level > 1 and name.startswith(section.lower())), None
        )
        if heading is None:
            yield document.problem(1, f"it needs a section `## {section}`")
            continue
        inside = (n for n in range(heading.line, document.end_of(heading) + 1) if n not in titled)
        if not re.search(
            r"\w", re.sub(r"(?s)<!--.*?(-->|$)", "", "".join(document.lines[n - 1] for n in inside))
        ):
            yield document.problem(heading.line, f"the section {section} is empty")
    for name, heading in named:
        if name.startswith("non-functional"):
            for number in range(heading.line, document.end_of(heading) + 1):
                last = document.item_ends.get(number)
                target = plain(document.between(number, last)) if last else "0"
                if not re.search(r"\d", re.sub(r"^\d+[.)]|NFR-\d+", "", target)):
                    yield document.warning(number, "this target has no number to measure")


def _requirements(document: Document) -> Iterator[Problem]:
    found, seen = listed_in(document), set()
    if not any(each.id.startswith("FR") for each in found):
        yield document.problem(1, "it needs a requirement: `- FR-01: WHEN ... it SHALL ...`")
    for each in found:
        if each.id in seen:  # A table may cite what is stated above it.
            if not each.text.startswith("|"):
                yield document.problem(each.line, f"{each.id} is there twice")
        elif each.id.startswith("FR") and not re.search(r"\b(SHALL|MUST)\b", each.text):
            yield document.problem(each.line, f"{each.id} says neither SHALL nor MUST")
        elif each.id.startswith("SC") and (word := _TECHNOLOGY.search(each.text)):
            text = f"{each.id} names {word[0]}; say what the user gets, not how"
            yield document.warning(each.line, text)
        seen.add(each.id)
