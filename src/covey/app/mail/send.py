"""Sending a message. The broker takes it from the store to its readers."""

import time

from covey.app.context import Context
from covey.app.mail.inbox import close_items, open_item
from covey.core.errors import CoveyError
from covey.core.stages import Stage
from covey.core.talk.inbox import Item
from covey.core.talk.mail import ALL, ORCHESTRATOR, PERSON, Intent, Letter, Message, check_letter
from covey.core.text import one_line


def send(ctx: Context, sender: str, letter: Letter, *, wakes: bool = True) -> Message:
    """Without `wakes`, an idle reader gets it with its next turn."""
    check_letter(letter)
    with ctx.store.transaction():
        if known := ctx.store.mail.known(sender, letter):
            return known
        readers = _readers(ctx, sender, letter)
        # News is not worth a turn; and agents that woke each other by broadcast would never rest.
        wakes = wakes and letter.kind != "artifact" and (letter.to != ALL or sender.startswith(":"))
        message = ctx.store.mail.add(sender, letter, dict.fromkeys(readers, wakes))
        task = None if sender.startswith(":") else sender
        about = {"message": message.seq, "kind": letter.kind, "from": sender, "to": letter.to}
        ctx.store.emit("mail", task, **about, text=one_line(letter.text, 200))
        if task is not None:
            if letter.to in readers and letter.kind in ("message", "answer"):
                close_items(ctx, f"blocked {letter.to} on {task} ")
            _take_note(ctx, task, message)
        return message


def mark_delivered(ctx: Context, task: str, seqs: list[int]) -> None:
    if seqs:
        with ctx.store.transaction():
            ctx.store.mail.mark(task, seqs, "delivered")
            ctx.store.emit("delivered", task, messages=seqs)
            if not ctx.store.mail.deliveries(task, "undelivered", most=1):
                close_items(ctx, f"mail ignored {task} ")


def unread(ctx: Context, task: str) -> list[Message]:
    """What has not reached this task's agent, oldest first; a thousand at most."""
    mail = ctx.store.mail
    waiting = [*mail.deliveries(task, "undelivered"), *mail.deliveries(task, "queued")]
    return sorted((each.message for each in waiting), key=lambda message: message.seq)[:1000]


def read_mail(ctx: Context, task: str) -> list[Message]:
    with ctx.store.transaction():
        waiting = unread(ctx, task)
        mark_delivered(ctx, task, [message.seq for message in waiting])
    return waiting


def _readers(ctx: Context, sender: str, letter: Letter) -> list[str]:
    if letter.kind in ("status", "intent", "note") or letter.to == PERSON:
        return []
    if letter.to == ALL or (letter.kind == "artifact" and letter.to is None):
        tasks = ctx.store.tasks()
        at_work = (t for t in tasks if not t.host and (t.worker or t.stage is not Stage.LANDED))
        return [
            task.name for task in at_work if task.name != sender and task.stage is not Stage.QUEUED
        ]
    if letter.to == sender:
        raise CoveyError("that is your own task", "name another, or leave a note")
    if letter.to == ORCHESTRATOR:
        return [ORCHESTRATOR]
    return [ctx.store.task(letter.to).name] if letter.to else []


def _take_note(ctx: Context, task: str, message: Message) -> None:
    letter, now = message.letter, time.time()
    if letter.kind == "status":
        ctx.store.statuses.put(task, one_line(letter.text, 200))
    elif letter.kind == "artifact":
        close_items(ctx, f"blocked {task} ")
    elif letter.kind == "intent":
        ctx.store.intents.put(task, Intent(files=letter.files, summary=letter.text, time=now))
    elif letter.kind == "blocked" or (
        letter.to in (None, PERSON) and letter.kind in ("question", "message")
    ):
        item = Item(
            kind="blocked" if letter.kind == "blocked" else "question",
            task=task,
            time=now,
            text=letter.text,
        )
        open_item(ctx, f"{item.kind} {task} on {letter.to} {letter.text}", item)
