"""What a command does before its use case: find the repository, and see who may do what."""

import os
import sys
from pathlib import Path

import click

from covey.app.context import Context
from covey.bootstrap import open_context
from covey.core.errors import CoveyError, UsageError
from covey.core.text import escaped
from covey.entry.cli.output import note, on_terminal, paint, say


def for_report() -> Context:
    for word in sys.argv[1:]:
        if word != word.encode(errors="replace").decode():
            raise UsageError(f"{escaped(word)} is not valid UTF-8", "check the terminal's locale")
    try:
        cwd = Path.cwd()
    except FileNotFoundError:
        raise UsageError("the current folder no longer exists", "go to your project") from None
    try:
        ctx = open_context(cwd, dict(os.environ), note)
    except OSError:
        if not os.environ.get("COVEY_TOKEN"):
            raise
        raise CoveyError(
            "a sandboxed worker cannot read Covey's store", "use the covey tools, or `covey msg`"
        ) from None
    if ctx.broker.crashed() and not ctx.env.get("COVEY_TOKEN"):
        from covey.app.workers.line import revive_broker

        revive_broker(ctx)
    return ctx


def for_person(*, trusted: bool = False) -> Context:
    """With `trusted`, the command runs the repository's settings, so a terminal is asked first."""
    refuse_workers()
    ctx = for_report()
    if trusted and _is_first_run(ctx):
        from covey.entry.cli.first_run import offer_once

        ctx = offer_once(ctx)
    if trusted:
        from covey.app.setup.trust import require_trust, untrusted

        if on_terminal() and untrusted(ctx):
            ask_for_trust(ctx, yes=False)
        require_trust(ctx)
    return ctx


def for_change(*, trusted: bool = True) -> Context:
    from covey.app.tasks.sync import sync

    ctx = for_person(trusted=trusted)
    sync(ctx)
    return ctx


def _is_first_run(ctx: Context) -> bool:
    if not on_terminal() or click.get_current_context().info_name not in ("start", "go"):
        return False
    unconfigured = ctx.place.main is not None and not os.path.exists(ctx.settings.repository.origin)
    return unconfigured and not ctx.store.facts.get("offered init")


def refuse_workers() -> None:
    if os.environ.get("COVEY_TOKEN"):
        raise CoveyError(
            "a worker may only read reports, such as `covey status` and `covey diff`",
            "commit your work and end your turn; a person or `covey go` takes it from there",
        )


def ask_for_trust(ctx: Context, *, yes: bool) -> bool:
    from covey.app.setup.trust import trust, untrusted

    if untrusted(ctx):
        say(f"{ctx.settings.repository.origin} can run programs or widen access:")
    for change in untrusted(ctx):
        for sign, colour, value in (("-", "red", change.trusted), ("+", "green", change.now)):
            if value is not None:
                say(paint(escaped(f"  {sign} {change.key} = {value}"), colour))
    say(f"Agents will be told that you trust {ctx.place.home}, and load its own settings.")
    if yes or (on_terminal() and click.confirm("Trust these settings?")):
        trust(ctx)
        return True
    return False
