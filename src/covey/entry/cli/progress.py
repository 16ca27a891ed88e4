"""Showing a run of `covey go`: its plan, a line for each event, a live table, and its report."""

import signal
import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack

from covey.app.context import Context
from covey.app.drive.go import Plan, go
from covey.core.event import Event
from covey.core.stages import Stage
from covey.core.task import Task
from covey.core.text import count
from covey.entry.cli.output import STAGE_COLOURS, paint, say
from covey.entry.cli.wording import describe
from covey.wire.report import Report

_SHOWN = {"stage", "waiting", "denied", "conflict"}


def show_plan(ctx: Context, plan: Plan) -> None:
    if plan.tasks:
        cost = f"budgets stop them at ${plan.most_usd:g}" if plan.most_usd else "no limit on cost"
        say(paint(f"{count(len(plan.tasks), 'task')}, {plan.jobs} at a time; {cost}.", dim=True))
        return
    say("There is nothing to do. Give `covey go` a prompt, or use `covey task add`.")
    if stuck := sum(task.stage in (Stage.FAILED, Stage.HELD) for task in ctx.store.tasks()):
        say(f"{count(stuck, 'task')} failed or held: see `covey status` and `covey task retry`.")


def drive_and_show(ctx: Context, plan: Plan, *, quiet: bool = False) -> Report:
    began = time.monotonic()

    def on_signal(*_: object) -> None:
        ctx.stopping.set()
        ctx.store.bell.ring()

    with ExitStack() as stack:
        for number in (signal.SIGINT, signal.SIGTERM):
            stack.callback(signal.signal, number, signal.signal(number, on_signal))
        if quiet:
            return go(ctx, plan)
        write: Callable[..., None] = say
        table = None
        if sys.stdout.isatty():
            from covey.entry.cli.live import LiveTable

            table = stack.enter_context(LiveTable(ctx))
            write = table.say

        def watcher(tasks: Sequence[Task], events: Sequence[Event]) -> None:
            names = {task.name for task in tasks}
            width = max(map(len, names), default=0)
            if table is not None:
                table.tasks = tasks
            for event in events:
                mine = event.type in _SHOWN and event.task in names
                if (mine and event.data.get("to") != "queued") or event.type == "parked":
                    word, colour, detail = describe(event)
                    clock = paint(_clock(time.monotonic() - began), dim=True)
                    write(clock, f"{event.task or '':{width}}", paint(f"{word:8}", colour), detail)

        return go(ctx, plan, watcher)


def show_report(report: Report) -> None:
    tally = Counter(task.stage for task in report.tasks)
    totals = ", ".join(f"{number} {stage}" for stage, number in tally.items()) or "No task is left"
    usd, tokens = (sum(getattr(task, key) for task in report.tasks) for key in ("usd", "tokens"))
    spent = "".join([f", {tokens:,} tokens" if tokens else "", f", ${usd:.2f}" if usd else ""])
    say()
    say(paint(f"{totals} in {_clock(report.ended - report.began).strip()}{spent}", bold=True))
    for task in report.tasks:
        if task.stage is not Stage.LANDED and (task.reason or task.stage is Stage.READY):
            stage = paint(task.stage, STAGE_COLOURS.get(task.stage))
            say(" ", task.name, stage, (task.reason or "").replace("\n", "\n    "))
        if task.stage is Stage.FAILED and task.worktree:
            say(
                paint(
                    f"    last phase: {task.phase}; its work is kept in {task.worktree}", dim=True
                )
            )
    if report.over_budget:
        say(f"The run stopped at its budget of {report.over_budget}.")
    if report.interrupted:
        say("Stopped. The work is kept, and the next `covey go` goes on.")
    if tally[Stage.FAILED]:
        say("See why with `covey logs TASK`; try again with `covey task retry TASK`.")
    if tally[Stage.READY]:
        say("Review with `covey diff TASK`, then `covey land TASK` or `covey land --all`.")


def _clock(seconds: float) -> str:
    return f"{seconds // 60:2.0f}:{int(seconds % 60):02}"
