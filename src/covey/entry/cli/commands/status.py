import os
import time
from collections.abc import Iterator, Sequence

import click

from covey.app.queries.status import status as query
from covey.app.tasks.sync import sync
from covey.core.text import listed, one_line
from covey.entry.cli.opening import for_report
from covey.entry.cli.output import (
    STAGE_COLOURS,
    ago,
    json_option,
    paint,
    say,
    show_json,
    show_table,
)
from covey.wire.status import TaskStatus


@click.command()
@json_option
def status(as_json: bool) -> None:
    """List the tasks, and what each is doing.

    \b
      covey status
      covey status --json
    """
    ctx = for_report()
    report = query(ctx, sync(ctx))
    if as_json:
        show_json(report)
    elif not report.tasks:
        say("No tasks yet. Make some with `covey start BRANCH` or `covey go PROMPT`.")
    else:
        rows = [row for task in report.tasks for row in _rows(task)]
        show_table(("task", "agent", "stage", "activity", "age", "note"), rows)
    if report.queue and not as_json:
        say(f"In the queue to land: {listed(report.queue, 10)}")
    if report.paused and not as_json:
        say("Paused. `covey start`, `attach` or `go` goes on.")


def _rows(task: TaskStatus) -> Iterator[Sequence[str]]:
    yield (
        task.name,
        task.agent,
        paint(task.stage, STAGE_COLOURS.get(task.stage)),
        paint(
            task.activity,
            "yellow" if task.activity in ("waiting", "limited") else None,
            dim=task.activity == "stopped",
        ),
        ago(time.time() - task.created),
        one_line((task.reason or task.says or "").partition("\n")[0], 120),
    )
    for each in task.includes:
        stage = paint(each.stage, STAGE_COLOURS.get(each.stage))
        yield f"  + {os.path.basename(each.repository)}", "", stage, "", "", "lands by itself"
