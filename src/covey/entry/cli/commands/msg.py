"""For a worker whose agent has no MCP. It talks to the broker, and never opens the store."""

import textwrap

import click

from covey.core.talk.mail import Letter, sender_name
from covey.entry.broker.client import addressee, fetch, post
from covey.entry.cli.output import FREE_TEXT, json_option, say, show_json

text_argument = click.argument("text", nargs=-1, required=True)
file_option = click.option(
    "--file", "-f", "files", multiple=True, metavar="PATH", help="Also a.py:10-40 or a.py:parse."
)


@click.group()
def msg() -> None:
    """For workers: talk to the others, and to the user."""


@msg.command(context_settings=FREE_TEXT)
@text_argument
def status(text: tuple[str, ...]) -> None:
    """Say what you are doing.

    \b
      covey msg status "Writing the parser"
    """
    _send(Letter(kind="status", text=" ".join(text)))


@msg.command(context_settings=FREE_TEXT)
@text_argument
@file_option
def intent(text: tuple[str, ...], files: tuple[str, ...]) -> None:
    """Say which files you are about to change, and why.

    \b
      covey msg intent "Rename parse" -f src/dates.py:parse
    """
    _send(Letter(kind="intent", text=" ".join(text), files=files))


@msg.command(context_settings=FREE_TEXT)
@text_argument
@click.option("--to", metavar="TASK", help="Ask another worker instead.")
def ask(text: tuple[str, ...], to: str | None) -> None:
    """Ask the user. The answer comes as mail.

    \b
      covey msg ask "Should the old endpoint stay?"
    """
    _send(Letter(kind="question", text=" ".join(text), to=addressee(to)))


@msg.command(context_settings=FREE_TEXT)
@click.argument("to", metavar="TASK|all")
@text_argument
def send(to: str, text: tuple[str, ...]) -> None:
    """Write to another worker.

    \b
      covey msg send feat/api "I need a total in the reply"
    """
    _send(Letter(text=" ".join(text), to=addressee(to)))


@msg.command(context_settings=FREE_TEXT)
@text_argument
def note(text: tuple[str, ...]) -> None:
    """Leave a note that every worker can read.

    \b
      covey msg note "The fixtures need TZ=UTC"
    """
    _send(Letter(kind="note", text=" ".join(text)))


@msg.command(context_settings=FREE_TEXT)
@text_argument
@file_option
def done(text: tuple[str, ...], files: tuple[str, ...]) -> None:
    """Tell the others what you have finished.

    \b
      covey msg done "GET /users is in" -f src/api.py
    """
    _send(Letter(kind="artifact", text=" ".join(text), files=files))


@msg.command(context_settings=FREE_TEXT)
@text_argument
@click.option("--on", metavar="TASK", help="The task that you need it from.")
def blocked(text: tuple[str, ...], on: str | None) -> None:
    """Say what you cannot go on without.

    \b
      covey msg blocked "I need the schema" --on feat/db
    """
    _send(Letter(kind="blocked", text=" ".join(text), to=addressee(on)))


@msg.command()
@click.option("--all", "everything", is_flag=True, help="Also what you have had already.")
@click.option("--notes", is_flag=True, help="The shared notes instead.")
@json_option
def read(everything: bool, notes: bool, as_json: bool) -> None:
    """Read your mail.

    \b
      covey msg read
      covey msg read --notes
    """
    if notes or everything:
        path, messages, after = "/notes" if notes else "/messages", [], 0
        while page := fetch("GET", f"{path}?after={after}")["messages"]:
            messages += page
            after = page[-1]["seq"]
    else:
        messages = fetch("POST", "/messages/read")["messages"]
    if as_json:
        show_json({"version": 1, "messages": messages})
        return
    for each in messages:
        say(f"[{each['kind']} {each['seq']} from {sender_name(each['from'])}]", *each["files"])
        say(textwrap.indent(each["text"], "> ", lambda _: True))
    if not messages:
        say("There is nothing.")


def _send(letter: Letter) -> None:
    say(post(letter))
