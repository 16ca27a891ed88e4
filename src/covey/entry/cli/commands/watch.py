import os
import sys
import time
from collections.abc import Iterable, Iterator

import click

from covey.app.queries import changes
from covey.app.queries.events import events as read_events
from covey.app.queries.logs import log
from covey.core.replay.rows import Shown, Unlogged
from covey.core.task import Run
from covey.core.text import escaped
from covey.core.transcript import Denied, Outcome, Said, UsedTool
from covey.entry.cli.opening import for_report
from covey.entry.cli.output import json_option, note, paint, say, show_json
from covey.entry.cli.wording import describe
from covey.wire.events import flat
from covey.wire.logs import entry

follow_option = click.option("--follow", "-f", is_flag=True, help="Keep printing as it happens.")
_LOGGING_OFF = (
    "logging was off, so only a pane that is still open can be shown; to keep the output of later"
    " launches, set `enabled = true` under [logging] in .covey/config.toml"
)
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


@click.command()
@click.argument("name", metavar="TASK")
@follow_option
@click.option("--color", is_flag=True, help="Keep the colours of a pane's output.")
@json_option
def logs(name: str, follow: bool, color: bool, as_json: bool) -> None:
    """Show what a task's agent and gates said and did.

    \b
      covey logs feat/api --follow
    """
    empty, advised = True, False
    for item in log(for_report(), name, follow=follow):
        empty = False
        if as_json:
            show_json(entry(item))
            continue
        match item:
            case Run():
                at = time.strftime("%H:%M:%S", time.localtime(item.started))
                say(paint(f"── {item.title}", bold=True), paint(at, dim=True))
            case Shown():
                click.echo(item.coloured if color else item.text, color=color)
            case Unlogged(why="dropped"):
                say(paint("… older output was dropped (logging.max_megabytes)", dim=True))
            case Unlogged() if not advised:
                advised = True
                note(_LOGGING_OFF)
            case Said():
                say(item.text)
            case UsedTool():
                say(paint(f"→ {item.tool}", "cyan"), item.detail)
            case Denied():
                say(paint(f"✗ denied {item.tool}", "yellow"), item.detail)
            case Outcome() if item.kind != "done":
                say(paint(f"✗ {item.kind}", "red"), item.detail)
    if empty and not as_json:
        say(f"Nothing has been logged for {name}.")


@click.command()
@click.option("--task", "name", metavar="TASK", help="Only this task's.")
@click.option(
    "--after", type=click.IntRange(0, 2**62), default=0, metavar="SEQ", help="Later ones."
)
@follow_option
@json_option
def events(name: str | None, after: int, follow: bool, as_json: bool) -> None:
    """Show the log of all that happened to the tasks.

    \b
      covey events --follow --json
    """
    for batch in read_events(for_report(), after=after, task=name, follow=follow):
        for event in batch:
            if as_json:
                show_json(flat(event))
                continue
            word, colour, detail = describe(event)
            at = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(event.time))
            say(paint(at, dim=True), event.task or "-", paint(word, colour), detail)


@click.command()
@click.argument("name", metavar="TASK")
@click.option("--stat", is_flag=True, help="Only the files, and how much changed in each.")
@click.option("--committed", is_flag=True, help="Leave out uncommitted work.")
def diff(name: str, stat: bool, committed: bool) -> None:
    """Show what a task has changed since it left the base.

    \b
      covey diff feat/login --stat
    """
    lines = changes.diff(for_report(), name, stat=stat, committed=committed)
    if not sys.stdout.isatty():
        sys.stdout.buffer.writelines(map(os.fsencode, lines))  # Exact, for `git apply`.
    elif stat:
        click.echo("".join(map(escaped, lines)), nl=False)
    else:
        os.environ.setdefault("LESS", "FRX")
        click.echo_via_pager(_coloured(lines), color=True)


def _coloured(lines: Iterable[str]) -> Iterator[str]:
    for line in lines:
        header = line.startswith(("diff ", "+++ ", "--- "))
        colour = None if header else _DIFF_COLOURS.get(line[:1])
        yield paint(escaped(line).removesuffix("\n"), colour, bold=header) + "\n"
