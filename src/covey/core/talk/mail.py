"""Messages, and how they read in an agent's context."""

from collections.abc import Sequence
from typing import Annotated, Literal

from msgspec import Meta, Struct

from covey.core.errors import UsageError
from covey.core.text import printable

MAX_TEXT_BYTES = 32 << 10
MAX_PUSH_CHARACTERS = 9000
"""Claude Code cuts what a hook adds at 10,000."""

PERSON, COVEY, ORCHESTRATOR, ALL = ":person", ":covey", ":orchestrator", ":all"
"""No branch name has a colon, so no task can pass for one of these."""

Kind = Literal[
    "message", "status", "intent", "artifact", "blocked", "question", "answer", "feedback", "note"
]
Name = Annotated[str, Meta(min_length=1, max_length=1000)]
State = Literal["queued", "delivered", "undelivered"]


class Letter(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """What a sender says. Who that is comes from its token."""

    kind: Kind = "message"
    text: str
    to: Name | None = None
    files: Annotated[tuple[Name, ...], Meta(max_length=500)] = ()
    """Paths, each perhaps with a region: `a.py:10-40` or `a.py:parse`."""
    id: Annotated[str, Meta(min_length=1, max_length=100)] | None = None
    """A letter that is sent again with the same id is stored once."""


class Message(Struct, frozen=True, kw_only=True):
    seq: int
    time: float
    sender: str
    letter: Letter


class Delivery(Struct, frozen=True, kw_only=True):
    message: Message
    task: str
    state: State
    wakes: bool
    """It is worth starting a turn for."""


class Intent(Struct, frozen=True, kw_only=True):
    """What a worker has said that it is about to change."""

    files: tuple[str, ...]
    summary: str
    time: float


def check_letter(letter: Letter) -> None:
    if not letter.text.strip():
        raise UsageError("the message is empty", "say something")
    if len(letter.text.encode(errors="replace")) > MAX_TEXT_BYTES:
        raise UsageError("a message may have 32 KiB", "put the text in a file, and name that")
    if letter.kind in ("message", "answer", "feedback") and letter.to is None:
        raise UsageError(f"a {letter.kind} needs somebody to go to", "name a task")
    if letter.kind == "intent" and not letter.files:
        raise UsageError("an intent needs files", "name those that you are about to change")


def sender_name(sender: str) -> str:
    known = {PERSON: "the user", COVEY: "Covey", ORCHESTRATOR: "the user's orchestrating agent"}
    return known.get(sender, f"the agent on {sender}")


def as_context(messages: Sequence[Message]) -> tuple[str, list[int]]:
    """As many as fit in one push, and their numbers. Quoting keeps one from posing as another."""
    parts: list[str] = []
    for message in messages:
        letter = message.letter
        text = printable(
            letter.text + (f"\nFiles: {', '.join(letter.files)}" if letter.files else "")
        )
        quoted = "\n".join(f"> {line}" for line in text.split("\n"))
        if len(quoted) > MAX_PUSH_CHARACTERS:
            quoted = f"{quoted[:MAX_PUSH_CHARACTERS]}…\n(`covey msg read --all` shows the rest)"
        part = f"[Covey {letter.kind} {message.seq} from {sender_name(message.sender)}]\n{quoted}"
        if parts and sum(map(len, parts)) + len(part) > MAX_PUSH_CHARACTERS:
            break
        parts.append(part)
    return "\n\n".join(parts), [message.seq for message in messages[: len(parts)]]
