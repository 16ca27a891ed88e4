import sys

import click

from covey.app.drive import go as driving
from covey.app.drive.report import last_report
from covey.core.config.specs import Format
from covey.core.errors import CoveyError
from covey.entry.cli.assignment import assignment_options, options_from
from covey.entry.cli.opening import for_person, for_report
from covey.entry.cli.output import json_option, say, show_json
from covey.entry.cli.progress import drive_and_show, show_plan, show_report
from covey.entry.cli.selection import selection_from, spec_options


@click.command()
@click.argument("prompts", nargs=-1, metavar="[PROMPT]...")
@assignment_options(prompt=False)
@spec_options
@click.option("--jobs", "-j", type=click.IntRange(1), metavar="N", help="Agents side by side.")
@click.option("--land", is_flag=True, help="Land what passes the gates and needs no person.")
@click.option("--detach", "-d", is_flag=True, help="Run in the background.")
@click.option("--report", is_flag=True, help="Only show the report of the last run.")
@json_option
@click.option("--task", "tasks", multiple=True, hidden=True)
@click.option("--supervisor", is_flag=True, hidden=True)
def go(
    prompts: tuple[str, ...],
    agent: str | None,
    model: str | None,
    option: tuple[str, ...],
    specs: str | None,
    all_specs: bool,
    specs_format: Format | None,
    jobs: int | None,
    land: bool,
    detach: bool,
    report: bool,
    as_json: bool,
    tasks: tuple[str, ...],
    supervisor: bool,
) -> None:
    """Run tasks unattended: build, check, fix, and maybe land.

    Each PROMPT becomes a task, beside those that are queued or unfinished. Ctrl-C ends the workers
    and keeps their work; the next `go` goes on.

    \b
      covey go "Fix the date parser" "Add a --quiet flag"
      covey go --all-specs --jobs 8 --land --detach
      covey go --report
    """
    if report:
        if (result := last_report(for_report())) is None:
            raise CoveyError("no run has ended yet", "`covey status` shows the tasks")
        (show_json if as_json else show_report)(result)
        return
    ctx = for_person(trusted=True)
    if supervisor:
        driving.supervise(ctx)
        return
    selection = selection_from(ctx, specs, all_specs, specs_format)
    orders = driving.Orders(
        prompts, agent, options_from(model, option), jobs, land, selection, tasks
    )
    plan = driving.plan(ctx, orders)
    if not as_json:
        show_plan(ctx, plan)
    if detach and plan.tasks:
        driving.detach(ctx, plan)
        say("It runs in the background. See `covey status`, and later `covey go --report`.")
    elif plan.tasks or as_json:
        result = drive_and_show(ctx, plan, quiet=as_json)
        (show_json if as_json else show_report)(result)
        sys.exit(0 if result.ok else 1)
