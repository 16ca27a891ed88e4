"""Budgets. Every agent run counts: builds, fix rounds, judges and the orchestrator."""

from collections.abc import Callable

from covey.app.context import Context
from covey.app.workers.follow import record_usage
from covey.core.errors import CoveyError
from covey.core.task import Task
from covey.core.transcript import Summary
from covey.core.usage import Usage


class OverBudget(CoveyError):
    pass


def run_overspent(ctx: Context) -> str | None:
    """The limit that this `go` has reached, if any."""
    budget = ctx.config.go.budget
    if not (budget.usd or budget.tokens):
        return None
    return budget.exceeded_by(
        [run.usage for run in ctx.store.runs.all() if run.started >= ctx.began]
    )


def refuse_if_overspent(ctx: Context, task: Task) -> None:
    again = f"`covey task retry {task.name}` gives it as much again"
    runs = ctx.store.runs.all(f"{task.id}/")
    spent = [run.usage for run in runs if run.started >= task.budget_since]
    if limit := ctx.config.go.task_budget.exceeded_by(spent):
        raise OverBudget(f"it has used its budget of {limit}", again)
    if limit := run_overspent(ctx):
        raise OverBudget(
            f"the run has used its budget of {limit}", f"`covey task retry {task.name}` goes on"
        )


def metered(
    ctx: Context, task: Task, job: str, summary: Summary, meanwhile: Callable[[], None]
) -> Callable[[], None]:
    """`meanwhile`, which also records what the job has spent, and raises when a budget is."""
    recorded, seen = Usage(), ctx.store.last_event()

    def check() -> None:
        nonlocal recorded, seen
        meanwhile()
        if summary.outcome is not None:  # It has been paid for, so let it be collected.
            return
        if summary.usage != recorded:
            recorded = summary.usage
            with ctx.store.transaction():
                record_usage(ctx, task.id, job, summary)
        elif seen == (seen := ctx.store.last_event()):
            return
        refuse_if_overspent(ctx, task)

    return check
