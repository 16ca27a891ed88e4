import click

from covey.app.queries.usage import DIMENSIONS
from covey.app.queries.usage import usage as query
from covey.core.errors import UsageError
from covey.core.text import count, nearest
from covey.entry.cli.opening import for_report
from covey.entry.cli.output import json_option, paint, say, show_json, show_table
from covey.wire.usage import Spending


@click.command()
@click.argument("tasks", nargs=-1, metavar="[TASK...]")
@click.option(
    "--by",
    multiple=True,
    default=["task"],
    metavar="WHAT",
    help="task (the default), phase, agent or model; or several, as in task,phase.",
)
@json_option
def usage(tasks: tuple[str, ...], by: tuple[str, ...], as_json: bool) -> None:
    """Show tokens and cost.

    \b
      covey usage
      covey usage --by agent,model
    """
    split = [word.strip() for each in by for word in each.split(",")]
    for word in (word for word in split if word not in DIMENSIONS):
        hint = nearest(word, DIMENSIONS)
        raise UsageError(f"--by cannot be {word!r}", f"{hint}it takes {', '.join(DIMENSIONS)}")
    report = query(for_report(), split, tasks)
    if as_json:
        return show_json(report)
    if not report.rows:
        return say("No agent has run yet.")
    rows = [
        [*(getattr(row, each) or "-" for each in report.by), *_cells(row)] for row in report.rows
    ]
    total = [paint("total", bold=True), *[""] * len(report.by[1:]), *_cells(report.total)]
    show_table((*report.by, "runs", "tokens in", "tokens out", "cost"), [*rows, total])
    if unmetered := report.total.unmetered:
        say(f"{count(unmetered, 'run')} reported no usage; interactive ones never do.")
    return None


def _cells(row: Spending) -> list[str]:
    cost = "-" if not row.usd else "<$0.01" if row.usd < 0.005 else f"${row.usd:,.2f}"
    return [str(row.runs), f"{row.input_tokens:,}", f"{row.output_tokens:,}", cost]
