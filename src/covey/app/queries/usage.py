"""Tokens and cost, from the record of each run of an agent."""

from collections.abc import Mapping, Sequence

from covey.app.context import Context
from covey.core.task import Run
from covey.core.usage import Usage, total
from covey.wire.usage import Spending, UsageReport

DIMENSIONS = ("task", "phase", "agent", "model")


def usage(ctx: Context, by: Sequence[str] = ("task",), tasks: Sequence[str] = ()) -> UsageReport:
    """The dearest first. Removed tasks count for as long as they can be restored."""
    removed = [removal.task for removal in ctx.store.removals.all()]
    names = {task.id: task.name for task in (*removed, *ctx.store.tasks())}
    for name in set(tasks) - set(names.values()):
        ctx.store.task(name)
    by = list(dict.fromkeys(by))
    groups: dict[tuple[str | None, ...], list[Run]] = {}
    for run in ctx.store.runs.all():
        if run.agent and (not tasks or names.get(run.task) in tasks):
            facts = (names.get(run.task), run.phase, run.agent, run.model)
            groups.setdefault(tuple(facts[DIMENSIONS.index(each)] for each in by), []).append(run)
    rows = [_spending(dict(zip(by, key, strict=True)), runs) for key, runs in groups.items()]
    return UsageReport(
        by=by,
        rows=sorted(rows, key=lambda row: (-row.usd, -row.input_tokens - row.output_tokens)),
        total=_spending({}, [run for runs in groups.values() for run in runs]),
    )


def _spending(group: Mapping[str, str | None], runs: Sequence[Run]) -> Spending:
    spent = total(run.usage for run in runs)
    return Spending(
        **group,
        runs=len(runs),
        unmetered=sum(run.usage == Usage() for run in runs),
        input_tokens=spent.input_tokens,
        output_tokens=spent.output_tokens,
        usd=spent.usd,
    )
