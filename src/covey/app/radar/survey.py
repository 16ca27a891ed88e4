"""Looking at the tasks' worktrees, and working out what stands between them."""

import time
from collections.abc import Hashable, Iterable, Sequence
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from covey.app.context import Context
from covey.app.parallel import each
from covey.app.radar.pairs import Party, between
from covey.app.radar.sides import Sides
from covey.app.setup.tamper import is_alarmed
from covey.core.driving.claims import INTENT_SECONDS, read_claim
from covey.core.errors import CoveyError
from covey.core.radar.findings import Finding
from covey.core.stages import Stage
from covey.core.task import Task
from covey.ports.trials import Look

_AT_ONCE = 4


class Survey(NamedTuple):
    findings: list[Finding]
    unseen: dict[str, str]
    """The tasks of which nothing can be said, and why."""
    expires: float
    """When the next intent runs out."""


def in_play(tasks: Iterable[Task]) -> list[Task]:
    """Those that have begun and not landed. A landed task's worker may go on, though."""
    begun = (task for task in tasks if task.start or task.in_place)
    return [task for task in begun if task.worker or task.stage is not Stage.LANDED]


class Surveyor:
    """Remembers what it has seen and merged, in `folder` and in memory."""

    def __init__(self, ctx: Context, folder: Path) -> None:
        self._ctx = ctx
        self._trials = ctx.work.trials(folder, _rules(ctx))
        self._sides = Sides(ctx, self._trials)
        self._pairs: dict[Hashable, list[Finding]] = {}
        self._paths: dict[str, Path] = {}
        self._errors: dict[str, str] = {}
        self.looks: dict[str, Look] = {}
        """By the task's id."""

    def look(self, tasks: Sequence[Task]) -> list[Task]:
        """Returns those that are not as they were."""
        before = [self.looks.get(task.id) for task in tasks]
        # Tasks that work in place share a checkout.
        by_place = {task.worktree or task.id: task for task in tasks if task.intent is None}
        looks = each(self._ctx, self._look, by_place.values(), at_once=_AT_ONCE)
        found = dict(zip(by_place, looks, strict=True))
        for task in tasks:
            look = found.get(task.worktree or task.id)
            if isinstance(look, Look):
                self.looks[task.id] = look
                self._errors.pop(task.id, None)
            elif look is not None:
                self._errors[task.id] = look.cause
        return [t for t, old in zip(tasks, before, strict=True) if self.looks.get(t.id) != old]

    def survey(self, tasks: Sequence[Task], base_head: str) -> Survey:
        """From the last look at each."""
        ctx, playing = self._ctx, sorted(in_play(tasks), key=lambda task: task.name)
        self._tidy(playing)
        self._sides.age()
        base = self._sides.base(base_head, tasks)
        unseen = {t.name: self._errors.get(t.id, "its worktree is being changed") for t in playing}
        parties, expires, now = [], float("inf"), time.time()
        for task in (task for task in playing if task.id in self.looks):
            try:
                side = self._sides.of(self.looks[task.id], base_head, base)
            except CoveyError as error:
                unseen[task.name] = error.cause
                continue
            del unseen[task.name]
            said: tuple[str, ...] = ()
            if (intent := ctx.store.intents.get(task.name)) and now < intent.time + INTENT_SECONDS:
                said, expires = intent.files, min(expires, intent.time + INTENT_SECONDS)
            claims = tuple(read_claim(text, task.worktree) for text in (*said, *task.files))
            parties.append(Party(task, side, claims[: len(said)], claims))
        findings = [
            Finding(
                kind="conflict",
                between=(party.task.name, ctx.base),
                files=tuple(clash.file for clash in party.side.clashes),
                clashes=party.side.clashes,
                with_base=True,
            )
            for party in parties
            if party.side.clashes
        ]
        return Survey([*findings, *self._among(parties, tasks)], unseen, expires)

    def size(self) -> int:
        return self._trials.size()

    def _look(self, task: Task) -> Look:
        """Without a worktree to go by, or while that could run a planted filter, at its branch."""
        ctx, path = self._ctx, Path(task.worktree or "")
        if task.worktree is not None and not is_alarmed(ctx) and ctx.worktrees.is_sound(path):
            self._paths[task.id] = path
            try:
                if look := self._trials.look(path, filters=not ctx.sandbox.encloses(path)):
                    return look
            except (CoveyError, OSError) as error:  # As when a file goes while it is read.
                self._trials.forget(path)
                raise CoveyError(getattr(error, "cause", str(error))) from None
        if head := ctx.history.head(ctx.base if task.in_place else task.name):
            return Look(head, head)
        raise CoveyError("its branch is gone")

    def _among(self, parties: Sequence[Party], tasks: Sequence[Task]) -> list[Finding]:
        known, sides = self._pairs, self._sides
        active = [p for p in parties if p.side.footprint.changes or p.side.commits or p.claims]
        pairs = {(one.key, other.key): (one, other) for one, other in combinations(active, 2)}
        new = [key for key in pairs if key not in known]
        results = each(
            self._ctx, lambda key: between(sides, *pairs[key], tasks), new, at_once=_AT_ONCE
        )
        for key, result in zip(new, results, strict=True):
            if isinstance(result, CoveyError):
                raise result
            known[key] = result
        self._pairs = {key: known[key] for key in pairs}
        return [finding for found in self._pairs.values() for finding in found]

    def _tidy(self, playing: Sequence[Task]) -> None:
        for gone in self.looks.keys() - {task.id for task in playing}:
            del self.looks[gone]
            if path := self._paths.pop(gone, None):
                self._trials.forget(path)


def _rules(ctx: Context) -> Path | None:
    """The checkout whose merge attributes count; never a task's."""
    if ctx.place.main is not None:
        return ctx.place.main
    of_base = (checkout.path for checkout in ctx.worktrees.all() if checkout.branch == ctx.base)
    return next(filter(ctx.worktrees.is_sound, (*of_base, ctx.folder.gates / "base")), None)
