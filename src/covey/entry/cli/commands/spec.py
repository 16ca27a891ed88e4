import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from covey.core.config.specs import Format
from covey.core.errors import UsageError
from covey.core.text import count, escaped, listed, one_line
from covey.entry.cli.opening import for_report
from covey.entry.cli.output import STAGE_COLOURS, json_option, paint, say, show_json, show_table
from covey.entry.cli.selection import format_option
from covey.wire.specs import SpecCheck, SpecList, SpecRow

if TYPE_CHECKING:
    from covey.app.specs.survey import Survey

_COLOURS = {**STAGE_COLOURS, "done": "green", "invalid": "red", "error": "red", "warning": "yellow"}


@click.group()
def spec() -> None:
    """List and check specs.

    `covey go` and `covey start` make tasks of them, with --specs or --all-specs.
    """


@spec.command("list")
@click.argument("names", nargs=-1, metavar="[SPEC]...")
@format_option
@json_option
def list_specs(names: Sequence[str], specs_format: Format | None, as_json: bool) -> None:
    """Show each spec, how far it is, and what it needs.

    \b
      covey spec list
    """
    survey = _survey(specs_format)
    rows = list(map(survey.row, survey.named(names)))
    if as_json:
        show_json(SpecList(format=survey.format, dir=survey.folder.path, specs=rows))
    elif not rows:
        say(f"There are no specs: {survey.emptiness}.")
    else:
        show_table(("spec", "state", "needs", "title"), list(map(_cells, rows)))
        if any(row.state == "invalid" for row in rows):
            say("`covey spec check` says what is wrong.")


@spec.command()
@click.argument("names", nargs=-1, metavar="[SPEC]...")
@format_option
@json_option
def check(names: Sequence[str], specs_format: Format | None, as_json: bool) -> None:
    """Name each problem of the unfinished specs, with file and line.

    It exits 1 if there is an error, which would keep a spec from being launched.

    \b
      covey spec check
    """
    survey = _survey(specs_format)
    if not survey.specs:
        raise UsageError(survey.emptiness, "see specs.dir and specs.type")
    specs = survey.named(names)
    problems = survey.problem_rows(specs)
    errors = sum(problem.severity == "error" for problem in problems)
    if as_json:
        show_json(SpecCheck(ok=not errors, problems=problems))
    else:
        for each in problems:
            severity = paint(f"{each.severity}:", _COLOURS[each.severity])
            say(escaped(f"{each.path}:{each.line}:"), severity, escaped(each.text))
        found = f"{count(errors, 'error')}, {count(len(problems) - errors, 'warning')}"
        say(f"{count(len(specs), 'spec')}: {found if problems else 'no problems'}")
    sys.exit(1 if errors else 0)


def _survey(format: Format | None) -> "Survey":
    from covey.app.specs.survey import Survey

    return Survey(for_report(), format)


def _cells(row: SpecRow) -> Sequence[str]:
    state = row.stage if row.stage and row.state == "open" else row.state
    own = f"{row.change}-"
    needs = listed((need.removeprefix(own) for need in row.needs), 3)
    return row.id, paint(state, _COLOURS.get(state)), needs, one_line(row.title, 60)
