"""Each task's work as it would be on the base, and what becomes of two of them together.

Two tasks are merged only after each has been merged with the base. So what the base changed between
their starting points is on both sides, and cannot pass for a conflict between them.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from covey.app.context import Context
from covey.core.radar.findings import Clash, Footprint, contact
from covey.core.stages import Stage
from covey.core.task import Task
from covey.ports.trials import Look, Trials

T = TypeVar("T")
_MOST_REMEMBERED = 1000


@dataclass(frozen=True, eq=False)
class Side:
    look: Look
    commit: str
    """Merged with the base, markers and all."""
    footprint: Footprint
    clashes: tuple[Clash, ...]
    """With the base."""
    commits: dict[str, list[str]]
    """Its commits that the base lacks, newest first."""


class Sides:
    def __init__(self, ctx: Context, trials: Trials) -> None:
        self._ctx, self.trials = ctx, trials
        self._known: dict[Hashable, Any] = {}
        self._older: dict[Hashable, Any] = {}

    def once(self, key: Hashable, work_out: Callable[[], T]) -> T:
        if key not in self._known:
            self._known[key] = self._older[key] if key in self._older else work_out()
        found: T = self._known[key]
        return found

    def age(self) -> None:
        """Let go of what has not been asked for in a long time."""
        if len(self._known) > _MOST_REMEMBERED:
            self._older, self._known = self._known, {}

    def base(self, head: str, tasks: Sequence[Task]) -> str:
        """With the heads that were squashed onto it as parents, for the tasks stacked on those."""
        landed = tuple(t.judged for t in tasks if t.stage is Stage.LANDED and t.judged)

        def work_out() -> str:
            there = [each for each in landed if self._exists(each)]
            apart = self.trials.independent([head, *there]) if there else [head]
            return head if apart == [head] else self.trials.commit(f"{head}^{{tree}}", apart)

        return self.once(("base", head, landed), work_out)

    def of(self, look: Look, head: str, base: str) -> Side:
        """`head` is the base's own, and `base` what `base()` made of it."""

        def work_out() -> Side:
            history, trials = self._ctx.history, self.trials
            commits = self.once(("own", head, look.head), lambda: history.commits(head, look.head))
            commit, clashes = look.commit, tuple[Clash, ...]()
            if not commits and look.commit == look.head:
                return Side(look, base, Footprint({}), (), commits)
            on_top = look.head == base or any(base in parents for parents in commits.values())
            if not on_top:
                tree, clashes = trials.merge(look.commit, base)
                commit = trials.commit(tree, [look.commit, base])
            return Side(look, commit, Footprint(trials.changes(base, commit)), clashes, commits)

        return self.once(("side", look, base), work_out)

    def own_paths(self, side: Side, other: Side, seed: str | None) -> set[str]:
        """What it changes, less what it only has from the work that the two have in common."""
        paths = {
            p for p, c in side.footprint.changes.items() if other.footprint.changes.get(p) != c
        }
        for common in filter(None, (_last_shared(side, other), seed)) if paths else ():
            paths &= self._since(common, side)
        return paths

    def clashes(self, one: Side, other: Side, seed: str | None) -> tuple[Clash, ...]:
        """`seed` is the snapshot from which both went on, if one is a fork."""
        shared = _last_shared(one, other)
        paths = contact(one.footprint, other.footprint)
        if shared:  # One may have taken back a change that the other builds on.
            paths |= self._since(shared, one) & self._since(shared, other)
        if not paths:
            return ()
        changes = [(p, *(s.footprint.changes.get(p) for s in (one, other))) for p in sorted(paths)]
        key = ("pair", tuple(changes), shared, seed, one.clashes, other.clashes)
        return self.once(key, lambda: self._merge(one, other, seed))

    def seed(self, one: Task, other: Task, tasks: Sequence[Task]) -> str | None:
        """The last state that the two had in common, if forks connect them."""
        if not (one.seed or other.seed):
            return None
        mine, theirs = self._lineage(one, tasks), self._lineage(other, tasks)
        for name in (name for name in mine if name in theirs):
            forks = filter(None, (mine[name], theirs[name]))
            seed = min(forks, key=lambda fork: fork.created).seed
            return seed if seed and self._exists(seed) else None
        return None

    def _merge(self, one: Side, other: Side, seed: str | None) -> tuple[Clash, ...]:
        trials = self.trials
        clashes = trials.merge(one.commit, other.commit).clashes
        if clashes and seed:
            both = (trials.commit(f"{s.commit}^{{tree}}", [s.commit, seed]) for s in (one, other))
            files = {clash.file for clash in clashes}
            clashes = tuple(clash for clash in trials.merge(*both).clashes if clash.file in files)
        with_base = {clash.file for clash in (*one.clashes, *other.clashes)}
        return tuple(
            clash
            for clash in clashes
            if clash.file not in with_base or (clash.hunks and clash.acts[0] == clash.acts[1])
        )

    def _since(self, common: str, side: Side) -> frozenset[str]:
        key = ("since", common, side.look.commit)
        return self.once(key, lambda: frozenset(self.trials.changes(common, side.look.commit)))

    def _lineage(self, task: Task, tasks: Sequence[Task]) -> dict[str, Task | None]:
        """Its own name and those of its forebears, each with the fork that leads to it."""
        line: dict[str, Task | None] = {task.name: None}
        fork: Task | None = task
        while fork and fork.seed and (source := self._source(fork)) and source not in line:
            line[source] = fork
            fork = next((each for each in tasks if each.name == source), None)
        return line

    def _source(self, fork: Task) -> str | None:
        def work_out() -> str | None:
            events = reversed(self._ctx.store.events(task=fork.name))
            return next((str(event.data["of"]) for event in events if event.type == "forked"), None)

        return self.once(("source", fork.id), work_out)

    def _exists(self, commit: str) -> bool:
        """No ref holds it, so git may have collected it."""
        resolve = self._ctx.history.resolve
        return self.once(("exists", commit), lambda: bool(resolve(f"{commit}^{{commit}}")))


def _last_shared(one: Side, other: Side) -> str | None:
    return next((commit for commit in one.commits if commit in other.commits), None)
