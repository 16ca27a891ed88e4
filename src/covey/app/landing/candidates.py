"""The commits that the base could become, built from git objects on one head of the base."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from covey.app.context import Context
from covey.app.landing.stacks import stacked_on
from covey.core.errors import CoveyError
from covey.core.queue.landing import Entry, Result
from covey.core.queue.order import in_order
from covey.core.queue.planner import Candidate
from covey.core.stages import Stage

_MOST_PAIRS = 60
"""Beyond this, changing the same file counts as a conflict, without a trial merge."""


class Built(NamedTuple):
    commit: str
    tree: str
    conflicts: tuple[str, ...] = ()


class Candidates:
    def __init__(self, ctx: Context, base: str) -> None:
        self._ctx, self.base = ctx, base
        self.entries: dict[str, Entry] = {}
        self.needs: dict[str, set[str]] = {}
        self.paths: dict[str, set[str]] = {}
        self._squashed: dict[str, list[str]] = {}
        self._built: dict[Candidate, Built] = {(): Built(base, f"{base}^{{tree}}")}

    def admit(self, entries: Sequence[Entry]) -> tuple[list[str], list[Result]]:
        """Returns those to try, in order, and the results of those that need no trial."""
        ctx, fresh, done = self._ctx, [], []
        tasks = {task.name: task for task in ctx.store.tasks()}
        for entry in entries:
            name, squashing = entry.branch, ctx.config.land.style == "squash"
            self._squashed[name] = (
                ctx.lander.squashed_heads(self.base, entry.head) if squashing else []
            )
            onto = self._knowing_squashes((), name)
            if not (commits := ctx.history.commits(onto, entry.head)):
                done.append(Result(branch=name, kind="landed", reason=f"is on {ctx.base} already"))
                continue
            try:
                self.paths[name] = set(ctx.history.changed_paths(onto, entry.head))
            except CoveyError:
                reason = f"it has no history in common with {ctx.base}"
                done.append(Result(branch=name, kind="withdrawn", reason=reason))
                continue
            fresh.append(name)
            self.entries[name] = entry
            self.paths[name] |= {entry.spec.path} if entry.spec else set()
            declared = tasks[name].needs if name in tasks else ()
            self.needs[name] = {
                need for need in declared if need in tasks and tasks[need].stage is not Stage.LANDED
            } | stacked_on(ctx, entry, commits, onto, tasks, entries)
        ordered = in_order(fresh, self.needs, self._clashes(fresh))
        for index, name in enumerate(ordered):  # Two that have merged each other land together.
            self.needs[name] -= set(ordered[index:])
        return ordered, done

    def build(self, candidate: Candidate) -> Built:
        for size in range(len(candidate) + 1) if candidate not in self._built else ():
            if (prefix := candidate[:size]) not in self._built:
                self._built[prefix] = self._merge(prefix[:-1], prefix[-1])
        return self._built[candidate]

    def merges(self, candidate: Candidate) -> bool:
        return not self.build(candidate).conflicts

    def commits_for(self, landed: Candidate, more: Candidate, onto: str) -> str:
        """The same trees as were tested, as the user's own merges or squashes on top of `onto`."""
        ctx = self._ctx
        for index, name in enumerate(more):
            before, head = (*landed, *more[:index]), self.entries[name].head
            tree = self.build((*before, name)).tree
            if self.build((*before, name)).commit == self.build(before).commit:
                continue
            if ctx.config.land.style == "squash":
                onto = ctx.lander.squash(
                    tree, onto, name, head, self._knowing_squashes(before, name)
                )
            else:
                onto = ctx.merger.commit(tree, [onto, head], f"Merge branch '{name}'\n")
        return onto

    def _merge(self, before: Candidate, name: str) -> Built:
        ctx, head, under = self._ctx, self.entries[name].head, self._built[before]
        spec = self.entries[name].spec
        if spec is None and any(self.entries[other].head == head for other in before):
            return under
        onto = self._knowing_squashes(before, name)
        if spec is None:
            tree, conflicts = ctx.merger.merge(onto, head, rules_from=self._rules)
        else:
            from covey.app.specs.record import merge_ticks, with_spec_done

            tree, conflicts = merge_ticks(ctx, onto, head, [spec.path], self._rules)
            tree = tree if conflicts else with_spec_done(ctx, tree, spec, head)
        return Built(ctx.lander.trial_commit(tree, [onto, head]), tree, conflicts)

    def _knowing_squashes(self, before: Candidate, name: str) -> str:
        """Else a branch on a squashed one conflicts with it, or what it deleted comes back."""
        under, squashed = self.build(before), self._squashed[name]
        if not squashed:
            return under.commit
        return self._ctx.lander.trial_commit(under.tree, [under.commit, *squashed])

    def _clashes(self, names: Sequence[str]) -> Counter[str]:
        ticked = {spec.path for name in names if (spec := self.entries[name].spec)}
        paths = {name: self.paths[name] - ticked for name in names}
        pairs = [(a, b) for a, b in combinations(names, 2) if paths[a] & paths[b]]
        if len(pairs) <= _MOST_PAIRS:
            pairs = [(a, b) for a, b in pairs if self.merges((a,)) and not self.merges((a, b))]
        return Counter(name for pair in pairs for name in pair)

    @cached_property
    def _rules(self) -> Path:
        """A checkout of the base, so that its merge attributes count and nobody's edits to them."""
        path = self._ctx.folder.gates / "base"
        self._ctx.worktrees.reset(path, self.base, ())
        return path
