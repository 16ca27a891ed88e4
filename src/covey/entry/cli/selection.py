"""The options by which `start` and `go` name specs."""

from typing import get_args

import click

from covey.app.context import Context
from covey.app.specs.tasks import Selection
from covey.core.config.specs import Format
from covey.entry.cli.assignment import F

_OPTIONS = (
    click.option(
        "--specs",
        metavar="[A,B]",
        is_flag=False,
        flag_value="",
        help="Make tasks of these specs; with no value, choose from a list.",
    ),
    click.option("--all-specs", is_flag=True, help="Make tasks of all that are not done."),
    click.option(
        "--specs-format", type=click.Choice(get_args(Format)), help="Instead of specs.type."
    ),
)


def spec_options(command: F) -> F:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def selection_from(
    ctx: Context, specs: str | None, everything: bool, format: Format | None
) -> Selection:
    return Selection(
        [name.strip() for name in (specs or "").split(",") if name.strip()], everything, format
    )
