"""A person's words to a worker: an answer to exactly one item, or a message."""

import time
from collections.abc import Callable

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.mail.inbox import close_item, inbox
from covey.app.mail.send import send
from covey.core.errors import CoveyError, UsageError
from covey.core.talk.inbox import Answer, Item
from covey.core.talk.mail import PERSON, Letter, Message, State
from covey.core.text import listed, one_line

_YES, _NO = ("y", "yes", "allow"), ("n", "no", "deny")


def item_named(ctx: Context, which: str) -> Item:
    """By its number. A task's name will do for a question, but a prompt must have been seen."""
    items = [item for item in inbox(ctx) if item.id is not None]
    if found := [item for item in items if str(item.id) == which]:
        return found[0]
    if which.isdecimal():
        raise CoveyError(f"item {which} no longer waits for an answer", "see `covey inbox`")
    ctx.store.task(which)
    found = [item for item in items if item.task == which]
    if len(found) != 1:
        numbers = listed(str(item.id) for item in found)
        cause = f"items {numbers} wait for {which}" if found else f"nothing waits for {which}"
        raise CoveyError(cause, "see `covey inbox`")
    return found[0]


def answer(ctx: Context, item: Item, text: str) -> Message | None:
    """Returns the message that carries it, unless a waiting hook does."""
    if not text.strip():
        raise UsageError("the answer is empty", f"as in `{item.remedy}`")
    if item.kind in ("question", "blocked"):
        letter = Letter(kind="answer", to=item.task, text=f"On “{one_line(item.text)}”:\n{text}")
        with ctx.store.transaction():
            close_item(ctx, item)
            return send(ctx, PERSON, letter)
    if not item.relayed:
        raise CoveyError(f"item {item.id} cannot be answered from here", f"use `{item.remedy}`")
    reply = _parsed(item, text)
    with ctx.store.transaction():
        current, is_open = ctx.store.inbox.get(item.id or 0) or (item, False)
        if not is_open or current.answer is not None:
            raise CoveyError(f"item {item.id} has just been answered", "see `covey inbox`")
        ctx.store.inbox.update(replace(current, answer=reply))
        ctx.store.emit("answered", item.task, item=item.id, allow=reply.allow)
    ctx.broker.ensure(ctx.config.broker)
    if not _within(ctx, 10, lambda: _settled(ctx, item) is not None) or not _settled(ctx, item):
        raise CoveyError("the answer did not reach the agent", f"see `covey attach {item.task}`")
    return None


def dismiss(ctx: Context, item: Item) -> None:
    if item.kind == "prompt":
        raise CoveyError(f"{item.task} would go on waiting", f"use `{item.remedy}`")
    close_item(ctx, item)


def states_soon(ctx: Context, message: Message, seconds: float) -> dict[str, State]:
    """Has the broker deliver it, and gives those that can take it at once the time to."""
    if ctx.config.broker.enabled:
        ctx.broker.ensure(ctx.config.broker)

    def pending() -> bool:
        queued = (n for n, state in ctx.store.mail.states(message.seq).items() if state == "queued")
        presences = (ctx.store.presence(task) for task in filter(None, map(ctx.store.find, queued)))
        return any(presence and presence.activity == "idle" for presence in presences)

    _within(ctx, seconds, lambda: not pending())
    return ctx.store.mail.states(message.seq)


def _parsed(item: Item, text: str) -> Answer:
    if item.choices:
        numbered = {str(number): choice for number, choice in enumerate(item.choices, 1)}
        return Answer(allow=True, text=numbered.get(text.strip(), text))
    word, _, why = text.strip().partition(" ")
    word = word.lower().rstrip(",.:")
    if word not in _YES + _NO or (word in _YES and why):
        raise UsageError("a permission prompt takes yes or no", "after no, you may say why")
    return Answer(allow=word in _YES, text=why.strip())


def _settled(ctx: Context, item: Item) -> bool | None:
    """Whether the hook took the answer; None while the item is open."""
    current, is_open = ctx.store.inbox.get(item.id or 0) or (item, False)
    return None if is_open else current.delivered


def _within(ctx: Context, seconds: float, condition: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + seconds
    with ctx.store.bell.listen() as listener:
        while not (met := condition()) and (left := deadline - time.monotonic()) > 0:
            listener.wait(left)
    return met
