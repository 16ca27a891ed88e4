"""`covey conflicts --json`. Fields may be added; a change of meaning raises the version."""

from collections.abc import Iterable

from msgspec import Struct

from covey.core.radar.findings import Clash, Finding, Kind


class Conflict(Struct, frozen=True, kw_only=True):
    between: tuple[str, str]
    """Sorted, with the base last. Each pair in `clashes` is in this order."""
    files: tuple[str, ...]
    with_base: bool
    since: float
    clashes: tuple[Clash, ...]


class Note(Struct, frozen=True, kw_only=True):
    kind: Kind
    between: tuple[str, str]
    files: tuple[str, ...]
    owner: str | None
    since: float


class Conflicts(Struct, frozen=True, kw_only=True):
    version: int = 1
    conflicts: list[Conflict]
    notes: list[Note]
    unseen: dict[str, str] = {}
    """The tasks that could not be looked at, and why."""
    left_out: dict[str, list[str]] = {}
    """Each task's uncommitted files that are over the limits; the first hundred."""


def conflicts_report(findings: Iterable[Finding]) -> Conflicts:
    report = Conflicts(conflicts=[], notes=[])
    for f in sorted(findings, key=lambda f: (f.between[0], f.with_base, f.between[1], f.kind)):
        if f.kind == "conflict":
            report.conflicts.append(
                Conflict(
                    between=f.between,
                    files=f.files,
                    with_base=f.with_base,
                    since=f.since,
                    clashes=f.clashes,
                )
            )
        else:
            one, other = sorted(f.between)
            owner = f.between[1] if f.kind == "ownership" else None
            report.notes.append(
                Note(kind=f.kind, between=(one, other), files=f.files, owner=owner, since=f.since)
            )
    return report
