"""What a run came to, kept for the morning."""

import time

from covey.app.context import Context
from covey.app.drive.loop import Scope
from covey.app.queries.status import reason
from covey.app.workers.budget import run_overspent
from covey.core.driving.schedule import SETTLED
from covey.core.stages import Stage
from covey.core.task import Task
from covey.core.usage import total
from covey.store.database import Shelf
from covey.wire.report import Report, TaskReport


def last_report(ctx: Context) -> Report | None:
    return Shelf(ctx.store, "report", Report).get("last")


def save_report(ctx: Context, scope: Scope) -> Report:
    tasks = {task.name: task for task in ctx.store.tasks()}

    def row(task: Task) -> TaskReport:
        runs = ctx.store.runs.all(f"{task.id}/")
        spent = total(run.usage for run in runs if run.started >= ctx.began)
        to_land = task.id in (scope.approved or ())
        return TaskReport(
            name=task.name,
            agent=task.agent,
            stage=task.stage,
            arrived=task.stage is Stage.LANDED if to_land else task.stage in SETTLED,
            phase=next((run.phase for run in reversed(runs) if run.phase), task.phase),
            reason=reason(task, tasks),
            worktree=task.worktree,
            fix_rounds=task.rounds,
            tokens=spent.tokens,
            usd=spent.usd,
        )

    report = Report(
        began=ctx.began,
        ended=time.time(),
        interrupted=ctx.stopping.is_set(),
        over_budget=run_overspent(ctx),
        tasks=[row(task) for task in tasks.values() if task.id in scope.watched],
    )
    if report.tasks:
        with ctx.store.transaction():
            Shelf(ctx.store, "report", Report).put("last", report)
            ctx.store.emit("run-ended", ok=report.ok, tasks=len(report.tasks))
    return report
