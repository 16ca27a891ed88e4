"""Following a headless agent's job to its end."""

from collections.abc import Callable

from msgspec.structs import replace

from covey.agents.dialect import Dialect
from covey.app.context import Context
from covey.app.shell import tail
from covey.app.workers.transcript import lines
from covey.core.job import Ending
from covey.core.text import one_line
from covey.core.transcript import Outcome, Summary


class _Hopeless(Exception):
    """Some CLIs retry a refused login for minutes."""


def follow(
    ctx: Context, job: str, dialect: Dialect, summary: Summary, meanwhile: Callable[[], None]
) -> Ending:
    """Fills `summary` as the job writes. Unless `meanwhile` raises, that then has an outcome."""
    with ctx.runner.output(job).open("rb") as file:

        def read(*, ended: bool) -> None:
            for line in lines(file, ended=ended):
                for happening in dialect.read(line):
                    summary.take(happening)

        def watch() -> None:
            read(ended=False)
            if summary.outcome and summary.outcome.kind == "logged-out":
                raise _Hopeless
            meanwhile()

        try:
            ending = ctx.runner.wait(job, watch)
        except _Hopeless:
            return Ending("exited", 1)
        finally:
            read(ended=True)
    unclear = summary.outcome is None or summary.outcome.kind == "failed"
    if unclear and ending.status in dialect.statuses:
        summary.take(dialect.statuses[ending.status])
    elif not ending.ok and (summary.outcome is None or summary.outcome.kind == "done"):
        summary.take(_explained(ctx, job, dialect, ending))
    summary.outcome = summary.outcome or Outcome("done")
    return ending


def record_usage(ctx: Context, task: str, job: str, summary: Summary) -> None:
    if run := ctx.store.runs.get(f"{task}/{job}"):
        run = replace(run, usage=summary.usage, model=summary.model or run.model)
        ctx.store.runs.put(f"{task}/{job}", run)


def _explained(ctx: Context, job: str, dialect: Dialect, ending: Ending) -> Outcome:
    if ending.kind != "exited":
        return Outcome("failed", f"it {ending}")
    errors, output = (tail(path, 3) for path in (ctx.runner.errors(job), ctx.runner.output(job)))
    said = one_line(errors or output, 250)
    plain = Outcome("failed", f"it {ending}" + (f": {said}" if said else ""))
    return dialect.explain(errors, output) or plain
