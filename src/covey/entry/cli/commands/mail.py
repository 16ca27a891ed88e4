import textwrap
import time
from collections.abc import Mapping

import click

from covey.app.context import Context
from covey.app.mail import answer as answering
from covey.app.mail import inbox as waiting
from covey.app.mail.send import send
from covey.app.tasks.sync import sync
from covey.app.workers.company import is_alive
from covey.core.errors import CoveyError, UsageError
from covey.core.talk.inbox import Item
from covey.core.talk.mail import ALL, PERSON, Letter, Message, State, sender_name
from covey.entry.cli.opening import for_change, for_report
from covey.entry.cli.output import (
    FREE_TEXT,
    ago,
    json_option,
    on_terminal,
    paint,
    say,
    show_json,
    show_table,
)
from covey.wire.mail import item_row, message_row

_COLOURS = {"failure": "red", "approval": "green", "delivered": "green", "undelivered": "red"}


@click.command()
@click.option("--recurring", is_flag=True, help="The prompts that are worth a rule.")
@click.option("--mail", is_flag=True, help="Every message, and whether it has arrived.")
@click.option("--dismiss", metavar="ITEM", help="Drop a question without answering it.")
@json_option
def inbox(recurring: bool, mail: bool, dismiss: str | None, as_json: bool) -> None:
    """Show all that waits for you.

    \b
      covey inbox
      covey inbox --recurring
    """
    ctx = for_report()
    sync(ctx)
    if dismiss is not None:
        answering.dismiss(ctx, answering.item_named(ctx, dismiss))
        say(paint("dismissed", "green"), dismiss)
    elif recurring:
        _show_recurring(ctx, as_json)
    elif mail:
        _show_mail(ctx, as_json)
    elif as_json:
        show_json({"version": 1, "items": list(map(item_row, waiting.inbox(ctx)))})
    else:
        items = waiting.inbox(ctx)
        for item in items:
            _show_item(item)
            say(paint(f"  $ {item.remedy}\n", dim=True))
        if not items:
            say("Nothing waits for you.")


@click.command(context_settings=FREE_TEXT)
@click.argument("which", metavar="ITEM")
@click.argument("words", nargs=-1, required=True, metavar="ANSWER...")
def answer(which: str, words: tuple[str, ...]) -> None:
    """Answer a prompt or a question of the inbox.

    ITEM is its number, or its task if that has only one. A script must give the number of a
    permission prompt, since by then the task may be asking about something else.

    \b
      covey answer 12 yes
      covey answer 12 no, run only the unit tests
      covey answer feat/api Use the v2 endpoint
    """
    ctx = for_change()
    item = answering.item_named(ctx, which)
    if item.kind == "prompt" and str(item.id) != which:
        _show_item(item)
        if not on_terminal():
            raise UsageError(
                "a prompt is answered by its number", f"if this is it: `covey answer {item.id} …`"
            )
        click.confirm("Is this the one?", abort=True)
    if message := answering.answer(ctx, item, " ".join(words)):
        _show_states(answering.states_soon(ctx, message, 5))
    else:
        say(paint("answered", "green"), item.task or "")


@click.command(context_settings=FREE_TEXT)
@click.argument("words", nargs=-1, required=True, metavar="TASK TEXT...")
@click.option("--all", "everybody", is_flag=True, help="Every task; give only the text.")
@json_option
def tell(words: tuple[str, ...], everybody: bool, as_json: bool) -> None:
    """Send a message into an agent's conversation.

    A working agent gets it within its turn, and an idle one is woken.

    \b
      covey tell feat/api "Keep the old endpoint too"
      covey tell --all "The schema has changed; look before you go on"
    """
    to, *text = (ALL, *words) if everybody else words
    if not text:
        raise UsageError("there is no text", "as in `covey tell TASK TEXT`")
    ctx = for_change()
    message = send(ctx, PERSON, Letter(to=to, text=" ".join(text)))
    states = answering.states_soon(ctx, message, 5)
    if not states:
        raise CoveyError("there is no task to tell", "see `covey status`")
    if as_json:
        show_json(message_row(message, states))
    else:
        _show_states(states)
        for task in map(ctx.store.task, states):
            if not (task.headless or task.dozing or is_alive(ctx, task)):
                say(
                    paint(f"{task.name} is stopped; `covey start {task.name}` resumes it", dim=True)
                )


def _show_item(item: Item) -> None:
    kind = paint(item.kind, _COLOURS.get(item.kind, "yellow"))
    age = paint(ago(time.time() - item.time), dim=True)
    say(*([paint(str(item.id), bold=True)] if item.id else []), kind, item.task or "", age)
    choices = (f"{number}. {choice}" for number, choice in enumerate(item.choices, 1))
    say(textwrap.indent("\n".join([item.text, *choices]), "  │ ", lambda _: True))


def _show_states(states: Mapping[str, State]) -> None:
    for task, state in states.items():
        say(paint(f"{state:9}", _COLOURS.get(state, "yellow")), task)


def _show_recurring(ctx: Context, as_json: bool) -> None:
    found = waiting.recurring(ctx)
    if as_json:
        show_json({"version": 1, "recurring": [each._asdict() for each in found]})
    elif not found:
        say("No prompt has come twice.")
    else:
        show_table(("prompt", "times", "tasks"), [tuple(map(str, each)) for each in found])
        say("A rule in the agent's own settings would spare you these.")


def _show_mail(ctx: Context, as_json: bool) -> None:
    messages: list[Message] = ctx.store.mail.messages(most=-1)
    if as_json:
        rows = [message_row(each, ctx.store.mail.states(each.seq)) for each in messages]
        show_json({"version": 1, "messages": rows})
        return
    for each in messages:
        states = ", ".join(f"{t} ({state})" for t, state in ctx.store.mail.states(each.seq).items())
        about = f"{each.letter.kind} from {sender_name(each.sender)}" + (states and f" to {states}")
        say(paint(str(each.seq), bold=True), about, paint(ago(time.time() - each.time), dim=True))
        say(textwrap.indent(each.letter.text, "  │ ", lambda _: True))
