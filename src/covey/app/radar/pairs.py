"""All that there is to say about two tasks."""

from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from covey.app.radar.sides import Side, Sides
from covey.core.driving.claims import Claim, is_everybodys
from covey.core.radar.findings import Finding, Kind
from covey.core.task import Task
from covey.core.text import escaped


class Party(NamedTuple):
    task: Task
    side: Side
    intent: tuple[Claim, ...]
    claims: tuple[Claim, ...]
    """Its intent, and the files that it was given."""

    @property
    def key(self) -> Hashable:
        return self.task.id, self.side, self.intent


def between(sides: Sides, one: Party, other: Party, tasks: Sequence[Task]) -> list[Finding]:
    """`one` is the first by name."""
    found = [_note("intent", one, other, _overlap(one, other))]
    # In one checkout there is no telling whose change is whose.
    if not (one.task.in_place and other.task.in_place):
        seed = sides.seed(one.task, other.task, tasks)
        clashes = sides.clashes(one.side, other.side, seed)
        files = tuple(clash.file for clash in clashes)
        names = (one.task.name, other.task.name)
        mine = sides.own_paths(one.side, other.side, seed)
        theirs = sides.own_paths(other.side, one.side, seed)
        with_base = (clash.file for clash in (*one.side.clashes, *other.side.clashes))
        clean = set(map(escaped, mine & theirs)).difference(files, with_base)
        found += [
            Finding(kind="conflict", between=names, files=files, clashes=clashes),
            _note("shared", one, other, clean),
            _note("ownership", one, other, _trespasses(sides, one, other, mine)),
            _note("ownership", other, one, _trespasses(sides, other, one, theirs)),
        ]
    return [finding for finding in found if finding.files]


def _overlap(one: Party, other: Party) -> set[str]:
    """Of two claims that meet, the narrower path."""
    return {
        max(said.path, claim.path, key=len)
        for party, peer in ((one, other), (other, one))
        for said in party.intent
        for claim in peer.claims
        if said.meets(claim) and not is_everybodys(said.path)
    }


def _trespasses(sides: Sides, editor: Party, owner: Party, paths: set[str]) -> list[str]:
    def is_owned(path: str) -> bool:
        claims = [claim for claim in owner.claims if claim.covers(path)]
        if not claims or is_everybodys(path) or any(each.covers(path) for each in editor.claims):
            return False
        change = editor.side.footprint.changes[path]
        if any(claim.whole for claim in claims) or not (change.old and change.new):
            return True
        spots = sides.once(("spots", change), lambda: sides.trials.spots(change))
        return any(claim.holds(spots) for claim in claims)

    return list(filter(is_owned, paths)) if owner.claims else []


def _note(kind: Kind, one: Party, other: Party, files: Iterable[str]) -> Finding:
    names = (one.task.name, other.task.name)
    return Finding(kind=kind, between=names, files=tuple(sorted(map(escaped, files))))
