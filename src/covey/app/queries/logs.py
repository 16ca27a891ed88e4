"""A task's log: each job that ran for it, read from that job's own files."""

import os
from collections.abc import Iterator

from covey.app.context import Context
from covey.app.queries.panes import pane_output
from covey.app.workers.transcript import dialect_named, lines
from covey.core.replay.rows import Shown, Unlogged
from covey.core.stages import WORKING, Stage
from covey.core.task import Run, Task
from covey.core.transcript import Happening, Said, UsedTool, joined

_RECENT_BYTES = 1 << 15


def log(ctx: Context, name: str, *, follow: bool) -> Iterator[Run | Happening | Shown | Unlogged]:
    """Each run, then what happened in it. Following ends when the task comes to rest."""
    task, shown = ctx.store.task(name), 0
    with ctx.store.bell.listen() as listener:
        while True:
            current = ctx.store.find(name)
            for run in ctx.store.runs.all(f"{task.id}/")[shown:]:
                if follow and not run.pane and not ctx.runner.known(run.job):
                    listener.wait(0.2)  # A run is on record just before its job starts.
                shown += 1
                yield run
                if run.pane:
                    yield from pane_output(ctx, name, run.job, follow=follow)
                else:
                    yield from joined(_output(ctx, run, follow=follow))
            if not follow or current is None or current.stage not in WORKING | {Stage.CHECKING}:
                return
            # An interactive task stays `building` after its agent has ended.
            if not current.headless and current.stage is not Stage.CHECKING:
                if len(ctx.store.runs.all(f"{task.id}/")) == shown:
                    return
                continue
            listener.wait()


def last_words(ctx: Context, task: Task) -> Said | UsedTool | None:
    """The latest that a running headless worker said or did."""
    if task.worker is None or not ctx.runner.known(task.worker.launch):
        return None
    dialect = dialect_named(ctx, task.agent)
    with ctx.runner.output(task.worker.launch).open("rb") as file:
        if os.fstat(file.fileno()).st_size > _RECENT_BYTES:
            file.seek(-_RECENT_BYTES, os.SEEK_END)
            file.readline()
        recent = [each for line in lines(file, ended=False) if line for each in dialect.read(line)]
    recent = list(joined(recent))
    return next((each for each in reversed(recent) if isinstance(each, Said | UsedTool)), None)


def _output(ctx: Context, run: Run, *, follow: bool) -> Iterator[Happening]:
    if not ctx.runner.known(run.job):
        return
    dialect = dialect_named(ctx, run.agent)
    with ctx.runner.output(run.job).open("rb") as file:
        while True:
            live = ctx.runner.running(run.job)
            for line in lines(file, ended=not live):
                yield from dialect.read(line)
            if not (follow and live):
                break
            ctx.stopping.wait(0.1)
    with ctx.runner.errors(run.job).open("rb") as file:
        yield from map(Said, lines(file, ended=True))
