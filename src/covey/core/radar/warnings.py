"""The radar's findings in words."""

from collections.abc import Collection, Iterator
from textwrap import indent

from covey.core.radar.findings import Clash, Finding
from covey.core.text import listed

_MOST_CHARACTERS = 5000


def headline(finding: Finding) -> str:
    (one, other), files = finding.between, listed(finding.files)
    return {
        "conflict": f"{one} conflicts with {other} in {files}",
        "shared": f"{one} and {other} both change {files}, and merge cleanly there",
        "intent": f"{one} and {other} both mean to change {files}",
        "ownership": f"{one} changes {files}, which {other} has claimed",
    }[finding.kind]


def details(finding: Finding, files: Collection[str], reader: int | None) -> str:
    """For one of the two sides, only the other's lines."""
    text = ""
    for clash in (clash for clash in finding.clashes if clash.file in files):
        for part in _parts(finding, clash, reader):
            if len(text) + len(part) > _MOST_CHARACTERS:
                return f"{text}… `covey conflicts` shows the rest"
            text += f"{part}\n"
    return text.removesuffix("\n")


def acts(finding: Finding, clash: Clash) -> str:
    return ", ".join(map(" ".join, zip(finding.between, clash.acts, strict=True)))


def _parts(finding: Finding, clash: Clash, reader: int | None) -> Iterator[str]:
    yield f"{clash.file}: {acts(finding, clash)}"
    for hunk in clash.hunks:
        for index, (name, lines) in enumerate(zip(finding.between, hunk.sides, strict=True)):
            if index != reader and clash.acts[index] != "deletes it":
                shown = indent(lines or "(nothing)", "    ")
                yield f"  near line {hunk.line}, {name} has:\n{shown}"
