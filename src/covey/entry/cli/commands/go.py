import sys

import click

from covey.app.drive.loop import Orders
from covey.entry.cli.assignment import assignment_options, options_from
from covey.entry.cli.opening import for_person
from covey.entry.cli.progress import drive_and_show


@click.command()
@click.argument("prompts", nargs=-1, metavar="[PROMPT]...")
@assignment_options(prompt=False)
@click.option("--jobs", "-j", type=click.IntRange(1), metavar="N", help="Agents side by side.")
@click.option("--land", is_flag=True, help="Land what passes the gates and needs no person.")
def go(
    prompts: tuple[str, ...],
    agent: str | None,
    model: str | None,
    option: tuple[str, ...],
    jobs: int | None,
    land: bool,
) -> None:
    """Run tasks unattended: build, check, fix, and maybe land.

    Each PROMPT becomes a task, beside those that are queued or unfinished. Ctrl-C ends the workers
    and keeps their work; the next `go` goes on.

    \b
      covey go "Fix the date parser" "Add a --quiet flag"
      covey go --jobs 8 --land
    """
    orders = Orders(prompts, agent, options_from(model, option), jobs, land)
    report = drive_and_show(for_person(trusted=True), orders)
    sys.exit(0 if report.ok else 1)
