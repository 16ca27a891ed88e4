"""The options by which `start` and `go` name specs."""

from typing import get_args

import click

from covey.app.context import Context
from covey.app.specs.tasks import Selection
from covey.core.config.specs import Format
from covey.core.errors import UsageError
from covey.entry.cli.assignment import F
from covey.entry.cli.output import on_terminal

format_option = click.option(
    "--specs-format", type=click.Choice(get_args(Format)), help="Instead of specs.type."
)
_OPTIONS = (
    click.option(
        "--specs",
        metavar="[A,B]",
        is_flag=False,
        flag_value="",
        help="Make tasks of these specs; with no value, choose from a list.",
    ),
    click.option("--all-specs", is_flag=True, help="Make tasks of all that are not done."),
    format_option,
)


def spec_options(command: F) -> F:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def selection_from(
    ctx: Context, specs: str | None, everything: bool, format: Format | None
) -> Selection:
    if specs is not None and everything:
        raise UsageError("--specs and --all-specs exclude each other", "give one of them")
    if specs is None and format and not everything:
        raise UsageError("--specs-format names no specs", "add --specs or --all-specs")
    names = [name.strip() for name in (specs or "").split(",") if name.strip()]
    if specs is not None and not names:
        names = _pick(ctx, format)
    return Selection(names, everything, format)


def _pick(ctx: Context, format: Format | None) -> list[str]:
    """A Spec Kit feature is picked whole."""
    if not on_terminal():
        raise UsageError("--specs names no spec", "`covey spec list` shows them: --specs A,B")
    from covey.app.specs.survey import Survey
    from covey.entry.cli.pickers import pick_specs

    survey = Survey(ctx, format)
    changes: dict[str, list[str]] = {}
    for spec in (spec for spec in survey.specs if spec.state == "open"):
        changes.setdefault(spec.ref.change, []).append(spec.title)
    if not changes:
        raise UsageError(f"no spec in {survey.folder.path} is open", "see `covey spec list`")
    return pick_specs({n: t[0] if len(t) == 1 else f"{len(t)} tasks" for n, t in changes.items()})
