"""Writing to the person. All text passes through here, so none of it can steer the terminal."""

import os
import sys
import textwrap
import unicodedata
from collections.abc import Iterable, Sequence
from typing import TypeVar

import click

from covey.core.errors import CoveyError
from covey.core.text import escaped, printable

T = TypeVar("T")

STAGE_COLOURS = {
    **dict.fromkeys(("planning", "building", "checking"), "cyan"),
    **dict.fromkeys(("fixing", "held"), "yellow"),
    **dict.fromkeys(("ready", "approved", "landed"), "green"),
    "failed": "red",
}

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


class Styled(str):
    """Text that is safe to print as it is."""


def paint(text: str, colour: str | None = None, *, bold: bool = False, dim: bool = False) -> Styled:
    text = printable(text)
    if os.environ.get("NO_COLOR") or not (colour or bold or dim):
        return Styled(text)
    return Styled(click.style(text, fg=colour, bold=bold or None, dim=dim or None))


def say(*parts: str, err: bool = False) -> None:
    safe = (part if isinstance(part, Styled) else printable(part) for part in parts)
    click.echo(" ".join(safe).rstrip(" "), err=err)


def note(text: str) -> None:
    say(paint("note:", "yellow"), text, err=True)


def show_error(error: CoveyError) -> None:
    say(paint("error:", "red", bold=True), error.cause.replace("\n", "\n  "), err=True)
    if error.remedy:
        say(textwrap.indent(error.remedy, "  "), err=True)


def show_json(value: object) -> None:
    from msgspec import json

    click.echo(json.encode(value))


def show_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    table = [[paint(title.upper(), dim=True) for title in header], *rows]
    cells = [[c if isinstance(c, Styled) else Styled(escaped(c)) for c in row] for row in table]
    widths = [max(_width(row[column]) for row in cells) for column in range(len(header))]
    lines = (
        "  ".join(c + " " * (width - _width(c)) for c, width in zip(row, widths, strict=True))
        for row in cells
    )
    click.echo("\n".join(line.rstrip() for line in lines))


def successes(results: Iterable[T | CoveyError]) -> Iterable[T]:
    """Yield the good results and show the others. After the last, exit if any was refused."""
    code = 0
    for result in results:
        if isinstance(result, CoveyError):
            show_error(result)
            code = max(code, result.exit_code)
        else:
            yield result
    if code:
        sys.exit(code)


def on_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def ago(seconds: float) -> str:
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= size:
            return f"{seconds // size:.0f}{unit}"
    return f"{max(seconds, 0):.0f}s"


def _width(cell: str) -> int:
    text = click.unstyle(cell)
    if text.isascii():
        return len(text)
    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)
    return len(text) + wide - sum(map(bool, map(unicodedata.combining, text)))


FREE_TEXT = {"ignore_unknown_options": True}
"""For a command whose words may begin with a dash."""
