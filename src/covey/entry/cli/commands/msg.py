"""For a worker whose agent has no MCP. It talks to the broker, and never opens the store."""

import json
import os
import textwrap
from typing import Any

import click

from covey.core.errors import CoveyError, UsageError
from covey.core.mail import ALL, Letter, check_letter, sender_name
from covey.entry.cli.output import json_option, say, show_json
from covey.entry.hook import call, spool

text_argument = click.argument("text", nargs=-1, required=True)
file_option = click.option(
    "--file", "-f", "files", multiple=True, metavar="PATH", help="Also a.py:10-40 or a.py:parse."
)


@click.group()
def msg() -> None:
    """For workers: talk to the others, and to the user."""


@msg.command()
@text_argument
def status(text: tuple[str, ...]) -> None:
    """Say what you are doing."""
    _send(Letter(kind="status", text=" ".join(text)))


@msg.command()
@text_argument
@file_option
def intent(text: tuple[str, ...], files: tuple[str, ...]) -> None:
    """Say which files you are about to change, and why."""
    _send(Letter(kind="intent", text=" ".join(text), files=files))


@msg.command()
@text_argument
@click.option("--to", metavar="TASK", help="Ask another worker instead.")
def ask(text: tuple[str, ...], to: str | None) -> None:
    """Ask the user. The answer comes as mail."""
    _send(Letter(kind="question", text=" ".join(text), to=to))


@msg.command()
@click.argument("to", metavar="TASK|all")
@text_argument
def send(to: str, text: tuple[str, ...]) -> None:
    """Write to another worker."""
    _send(Letter(text=" ".join(text), to=ALL if to == "all" else to))


@msg.command()
@text_argument
def note(text: tuple[str, ...]) -> None:
    """Leave a note that every worker can read."""
    _send(Letter(kind="note", text=" ".join(text)))


@msg.command()
@text_argument
@file_option
def done(text: tuple[str, ...], files: tuple[str, ...]) -> None:
    """Tell the others what you have finished."""
    _send(Letter(kind="artifact", text=" ".join(text), files=files))


@msg.command()
@text_argument
@click.option("--on", metavar="TASK", help="The task that you need it from.")
def blocked(text: tuple[str, ...], on: str | None) -> None:
    """Say what you cannot go on without."""
    _send(Letter(kind="blocked", text=" ".join(text), to=on))


@msg.command()
@click.option("--all", "everything", is_flag=True, help="Also what you have had already.")
@click.option("--notes", is_flag=True, help="The shared notes instead.")
@json_option
def read(everything: bool, notes: bool, as_json: bool) -> None:
    """Read your mail."""
    try:
        if not (notes or everything):
            messages = _call("POST", "/messages/read")["messages"]
        else:
            path, messages = "/notes" if notes else "/messages", []
            while page := _call("GET", f"{path}?after={messages[-1]['seq'] if messages else 0}")[
                "messages"
            ]:
                messages += page
    except OSError:
        raise CoveyError("the broker does not answer", "your mail is kept; try again") from None
    if as_json:
        show_json({"version": 1, "messages": messages})
        return
    for each in messages:
        say(f"[{each['kind']} {each['seq']} from {sender_name(each['from'])}]", *each["files"])
        say(textwrap.indent(each["text"], "> ", lambda _: True))
    if not messages:
        say("There is nothing.")


def _send(letter: Letter) -> None:
    import msgspec

    check_letter(letter)
    body = json.dumps(msgspec.to_builtins(letter) | {"id": os.urandom(12).hex()}).encode()
    try:
        _call("POST", "/messages", body)
    except OSError:
        spool("letter", body)
        say("Kept; it is sent when the broker is back.")
    else:
        say("Sent.")


def _call(method: str, path: str, body: bytes = b"") -> Any:
    if "COVEY_SPOOL" not in os.environ:
        raise UsageError("`covey msg` is for workers that have a broker", "use `covey tell`")
    code, _, content = call(method, path, body)
    reply = json.loads(content)
    if code != 200:
        raise CoveyError(reply["error"], reply["remedy"])
    return reply
