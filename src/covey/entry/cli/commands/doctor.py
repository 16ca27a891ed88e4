import os
import sys
import textwrap
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import click

from covey.bootstrap import new_repository, open_context
from covey.core.errors import UsageError
from covey.core.text import count, escaped
from covey.entry.cli.opening import refuse_workers
from covey.entry.cli.output import json_option, note, paint, say, show_json
from covey.wire.doctor import Check, Diagnosis

_COLOURS = {"ok": "green", "warn": "yellow", "fail": "red"}


@click.command()
@click.option("--live", is_flag=True, help="Also run a throwaway task in a scratch repository.")
@click.option("--agent", "-a", metavar="NAME", help="With --live: a real agent, on your account.")
@json_option
def doctor(live: bool, agent: str | None, as_json: bool) -> None:
    """Check this machine and repository, and say what to fix.

    It changes nothing, and runs nothing that you have not trusted. Only a failed check exits 1.

    \b
      covey doctor
      covey doctor --live
      covey doctor --live --agent claude
    """
    from covey.app.doctor.examine import checks, examine
    from covey.app.doctor.live import settings_for, trial

    if agent and not live:
        raise UsageError("--agent is for the live trial", "add --live")
    if live:
        refuse_workers()
    env = dict(os.environ)
    # Not as other commands open it, since that would bring a crashed broker back.
    patient, found = examine(env, lambda: open_context(Path.cwd(), env, note))
    if not as_json:
        _show(found)
    if live:
        settings = settings_for(patient, agent)
        if not as_json:
            say(paint("live", bold=True))
        steps = checks("live", lambda: trial(env, settings, new_repository, real=bool(agent)))
        if not as_json:
            _show_rows(steps)
        found += steps
    failed, warned = (sum(each.status == status for each in found) for status in ("fail", "warn"))
    if as_json:
        show_json(Diagnosis(ok=not failed, checks=found))
    elif failed or warned:
        say(f"\n{count(failed, 'failure')}, {count(warned, 'warning')}.")
    else:
        say("\nAll is well.")
    sys.exit(1 if failed else 0)


def _show(found: Sequence[Check]) -> None:
    for group, rows in groupby(found, lambda each: each.group):
        say(paint(group, bold=True))
        _show_rows(list(rows))


def _show_rows(rows: Sequence[Check]) -> None:
    width = max(12, *(len(each.name) for each in rows))
    margin = " " * (width + 9)
    for each in rows:
        status = paint(f"  {each.status:5}", _COLOURS[each.status])
        say(status, f"{escaped(each.name):{width}}", textwrap.indent(each.detail, margin).lstrip())
        if each.remedy:
            say(paint(textwrap.indent(f"→ {each.remedy}", margin), dim=True))
