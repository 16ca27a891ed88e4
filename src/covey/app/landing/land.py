"""Landing: the base only ever takes a merged tree that has passed the gates.

Entries are merged one onto the other and tested together. When that is red they are halved, down to
the one at fault.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.gates.run import Subject, first_red, run_gates
from covey.app.landing.move import mark_landed, move_base, repair
from covey.app.landing.stacks import foreign_work
from covey.app.prompts import render
from covey.app.setup.trust import require_trust
from covey.app.tasks.ownership import honour_requests, own_name
from covey.app.tasks.refs import queue_ref
from covey.core.errors import InTheWay
from covey.core.landing import Entry, Move, Result
from covey.core.rounds import sent_back
from covey.core.stages import Stage
from covey.core.text import listed
from covey.core.verdict import Verdict
from covey.store.locks import any_of


def land(
    ctx: Context, entries: Sequence[Entry], report: Callable[[Result], None] = lambda _: None
) -> list[Result]:
    require_trust(ctx)
    ctx.history.check_identity()
    results = []
    with _pinned(ctx, entries), any_of([ctx.folder.lock("queue")], honour_requests(ctx)):
        repair(ctx)
        for entry, result in _land_all(ctx, _lower_first(ctx, entries)):
            _record(ctx, entry, result)
            report(result)
            results.append(result)
    return results


@contextmanager
def _pinned(ctx: Context, entries: Sequence[Entry]) -> Iterator[None]:
    ctx.history.set_refs({queue_ref(entry.head): entry.head for entry in entries})
    try:
        yield
    finally:
        ctx.history.set_refs({queue_ref(entry.head): None for entry in entries})


def _lower_first(ctx: Context, entries: Sequence[Entry]) -> list[Entry]:
    """A branch that is stacked on another comes after it."""
    if len(entries) == 1:
        return list(entries)
    base = ctx.base_head()
    made = {entry.branch: ctx.history.made_on(entry.branch) | {entry.head} for entry in entries}

    def branches_in(entry: Entry) -> int:
        commits = ctx.history.commits(base, entry.head)
        return sum(not written.isdisjoint(commits) for written in made.values())

    return sorted(entries, key=branches_in)


def _land_all(ctx: Context, entries: list[Entry]) -> Iterator[tuple[Entry, Result]]:
    size = len(entries)
    while entries:
        base = ctx.base_head()
        tip, batch, verdict = _merge_batch(ctx, base, entries[:size])
        if batch:
            verdict = _try(ctx, base, tip, batch)
        if verdict is None:
            continue  # The base moved meanwhile.
        if verdict.kind != "landed" and len(batch) > 1:
            size = len(batch) // 2
            continue
        done = batch or entries[:1]
        yield from ((entry, replace(verdict, branch=entry.branch)) for entry in done)
        entries = entries[len(done) :]
        size = len(entries)


def _merge_batch(
    ctx: Context, base: str, entries: Sequence[Entry]
) -> tuple[str, list[Entry], Result | None]:
    """Merge as many as go in cleanly. If the first does not, the result says why."""
    tip, batch = base, list[Entry]()
    for entry in entries:
        if ctx.history.contains(tip, entry.head):
            if not batch:
                return tip, [], Result(branch="", kind="landed", reason=f"is on {ctx.base} already")
            batch.append(entry)
            continue
        if other := foreign_work(ctx, entry, tip):
            reason = f"it holds commits of {other} that have not landed"
            remedy = f"land both with `covey land {other} {entry.branch}`"
            return tip, batch, Result(branch="", kind="waiting", reason=reason, remedy=remedy)
        merged = ctx.merger.merge(tip, entry.head, rules_from=_rules(ctx, base))
        if merged.conflicts:
            reason = f"it conflicts with {ctx.base} in {listed(merged.conflicts)}"
            remedy = f"merge {ctx.base} into it and resolve that"
            return tip, batch, Result(branch="", kind="conflict", reason=reason, remedy=remedy)
        tip = ctx.merger.commit(merged.tree, [tip, entry.head], f"Merge branch '{entry.branch}'\n")
        batch.append(entry)
    return tip, batch, None


def _rules(ctx: Context, base: str) -> Path:
    """A checkout of the base, so that its merge attributes count and nobody's edits to them."""
    path = ctx.folder.gates / "base"
    if not ctx.worktrees.is_sound(path) or ctx.work.position(path)[0] != base:
        ctx.worktrees.reset(path, base, ())
    return path


def _try(ctx: Context, base: str, tip: str, batch: Sequence[Entry]) -> Result | None:
    names = [entry.branch for entry in batch]
    subject = Subject(tip, base, names, f"merged with {ctx.base}")
    if red := first_red(run_gates(ctx, subject, honour_requests(ctx))):
        return (
            _blame(ctx, base, red) if len(batch) == 1 else Result(branch="", kind="red", reason="")
        )
    try:
        if not move_base(ctx, Move(base=ctx.base, old=base, new=tip, entries=tuple(batch))):
            return None
    except InTheWay as error:
        return Result(branch="", kind="waiting", reason=error.cause, remedy=error.remedy)
    return Result(branch="", kind="landed", reason=f"landed on {ctx.base}")


def _blame(ctx: Context, base: str, red: Verdict) -> Result:
    if shared := first_red(run_gates(ctx, Subject(base, base), honour_requests(ctx))):
        reason = f"{ctx.base} is red already: {shared.summary}"
        remedy = f"repair {ctx.base} first; a branch that does so can land"
        return Result(branch="", kind="waiting", reason=reason, remedy=remedy, output=shared.output)
    reason = f"merged with {ctx.base}, {red.summary}"
    return Result(branch="", kind="red", reason=reason, output=red.output)


def _record(ctx: Context, entry: Entry, result: Result) -> None:
    if result.kind == "landed":
        mark_landed(ctx, entry)
        return
    with own_name(ctx, entry.branch) as task:
        if task is None or task.stage is not Stage.APPROVED or task.judged != entry.head:
            return
        if result.kind == "waiting":
            ctx.store.save(replace(task, reason=result.reason), "waiting", reason=result.reason)
            return
        if result.kind == "conflict":
            feedback = render(ctx, "conflict", base=ctx.base)
        else:
            note = f"Covey has merged {ctx.base} into this worktree, so that you can see it fail."
            feedback = render(
                ctx, "fix", problem=result.reason, details=f"{result.output}\n\n{note}"
            )
        rounds = ctx.config.go.fix_rounds
        ctx.store.save(sent_back(task, result.reason, feedback, rounds, with_base=True))
