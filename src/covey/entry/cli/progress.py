"""Showing a run of `covey go`: a line for each event and, on a terminal, a live table below."""

import signal
import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack

from covey.app.context import Context
from covey.app.drive.loop import Orders, Report, go
from covey.app.queries.status import reason
from covey.core.event import Event
from covey.core.stages import Stage
from covey.core.task import Task
from covey.core.text import count
from covey.entry.cli.output import STAGE_COLOURS, paint, say
from covey.entry.cli.wording import describe

_SHOWN = {"stage", "waiting", "denied"}


def drive_and_show(ctx: Context, orders: Orders) -> Report:
    began = time.monotonic()

    def on_signal(*_: object) -> None:
        ctx.stopping.set()
        ctx.store.bell.ring()

    with ExitStack() as stack:
        for number in (signal.SIGINT, signal.SIGTERM):
            stack.callback(signal.signal, number, signal.signal(number, on_signal))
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
                if (
                    event.type in _SHOWN
                    and event.task in names
                    and event.data.get("to") != "queued"
                ):
                    word, colour, detail = describe(event)
                    clock = paint(_clock(time.monotonic() - began), dim=True)
                    write(clock, f"{event.task:{width}}", paint(f"{word:8}", colour), detail)

        report = go(ctx, orders, watcher)
    _summarise(ctx, report, time.monotonic() - began)
    return report


def _summarise(ctx: Context, report: Report, seconds: float) -> None:
    stages = {task.name: task.stage for task in ctx.store.tasks()}
    if not report.tasks:
        say("There is nothing to do. Give `covey go` a prompt, or use `covey task add`.")
        if stuck := sum(stage in (Stage.FAILED, Stage.HELD) for stage in stages.values()):
            say(
                f"{count(stuck, 'task')} failed or held: see `covey status` and `covey task retry`."
            )
        return
    tally = Counter(task.stage for task in report.tasks)
    say()
    totals = ", ".join(f"{number} {stage}" for stage, number in tally.items())
    say(paint(f"{totals} in {_clock(seconds).strip()}", bold=True))
    for task in report.tasks:
        if task.stage is not Stage.LANDED and (why := reason(task, stages)):
            stage = paint(task.stage, STAGE_COLOURS.get(task.stage))
            say(" ", task.name, stage, why.replace("\n", "\n    "))
    if report.interrupted:
        say("Stopped. The work is kept, and the next `covey go` goes on.")
    if tally[Stage.FAILED]:
        say("See why with `covey logs TASK`; try again with `covey task retry TASK`.")
    if tally[Stage.READY]:
        say("Review with `covey diff TASK`, then `covey land TASK` or `covey land --all`.")


def _clock(seconds: float) -> str:
    return f"{seconds // 60:2.0f}:{int(seconds % 60):02}"
