"""A worker's tools. Each costs every agent some context on every request, so they are few."""

from collections.abc import Iterable, Iterator
from typing import Annotated

import msgspec
from msgspec import Meta

from covey.app.mail.send import mark_delivered, unread
from covey.app.queries.status import status
from covey.app.radar.query import known_conflicts, sweep
from covey.core.errors import CoveyError
from covey.core.talk.mail import Letter, Message, Name, as_context, sender_name
from covey.entry.broker.client import addressee
from covey.entry.mcp.documents import Governance, Specs
from covey.entry.mcp.tool import Report, Seat, Tool, lines

Files = Annotated[
    tuple[Name, ...],
    Meta(
        max_length=500,
        description="Paths from the repository's root. A part of a file: a.py:10-40 or a.py:parse.",
    ),
]


class Say(Tool, frozen=True, kw_only=True):
    text: str

    def letter(self) -> Letter:
        raise NotImplementedError

    def run(self, seat: Seat) -> Iterable[str]:
        seat.post(self.letter())
        return ["Sent."]


class Status(Say, frozen=True, kw_only=True):
    """Say in one line what you are doing now. The user and the other agents see it beside your
    task. It wakes nobody."""

    name = "status"

    def letter(self) -> Letter:
        return Letter(kind="status", text=self.text)


class Intent(Say, frozen=True, kw_only=True):
    """Before you edit, say which files you are about to change, and why. You are warned by mail if
    another task means to change the same. It replaces your last intent."""

    name = "intent"
    files: Files

    def letter(self) -> Letter:
        return Letter(kind="intent", text=self.text, files=self.files)


class Ask(Say, frozen=True, kw_only=True):
    """Ask the user a question that you cannot settle yourself. It returns at once, and the answer
    comes as mail, which wakes you: go on with other work or end your turn, and do not poll."""

    name = "ask"
    to: Annotated[str, Meta(description="A task, to ask its agent instead of the user.")] = ""

    def letter(self) -> Letter:
        return Letter(kind="question", text=self.text, to=addressee(self.to))


class Send(Say, frozen=True, kw_only=True):
    """Write to another task's agent. It gets the text within its turn, or is woken for it."""

    name = "send"
    to: Annotated[
        Name,
        Meta(
            description='A task; "all", which wakes nobody; or ":orchestrator", to reply to the'
            " user's orchestrating agent."
        ),
    ]

    def letter(self) -> Letter:
        return Letter(text=self.text, to=addressee(self.to))


class Done(Say, frozen=True, kw_only=True):
    """Once you have committed something that others may build on, tell them what it is and where.
    This does not land it."""

    name = "done"
    files: Files = ()

    def letter(self) -> Letter:
        return Letter(kind="artifact", text=self.text, files=self.files)


class Blocked(Say, frozen=True, kw_only=True):
    """Say what you cannot go on without. The user sees it, and the answer comes as mail."""

    name = "blocked"
    on: Annotated[str, Meta(description="The task that you need it from, which is told too.")] = ""

    def letter(self) -> Letter:
        return Letter(kind="blocked", text=self.text, to=addressee(self.on))


class Note(Say, frozen=True, kw_only=True):
    """Leave a lasting note for all agents on this repository, such as a decision or a pitfall.
    Nobody is interrupted."""

    name = "note"

    def letter(self) -> Letter:
        return Letter(kind="note", text=self.text)


class Notes(Report, frozen=True, kw_only=True):
    """Read the notes that agents have left on this repository, oldest first."""

    name = "notes"

    def run(self, seat: Seat) -> Iterator[str]:
        after = 0
        while notes := seat.ctx.store.mail.messages(after, "note", most=50):
            yield from map(_in_full, notes)
            after = notes[-1].seq


class ReadMail(Tool, frozen=True, kw_only=True):
    """Take the mail that you have not seen yet. A worker's mail mostly arrives by itself, so do not
    call this in a loop."""

    name = "read_mail"
    number: Annotated[
        int, Meta(ge=0, lt=1 << 53, description="One message of yours, to read it again in full.")
    ] = 0

    def run(self, seat: Seat) -> Iterable[str]:
        ctx, me = seat.ctx, seat.sender
        if self.number:
            found = ctx.store.mail.deliveries(me, after=self.number - 1, most=1)
            if not found or found[0].message.seq != self.number:
                raise CoveyError(f"you have no message {self.number}")
            return [_in_full(found[0].message)]
        with ctx.store.transaction():
            waiting = unread(ctx, me)
            text, seqs = as_context(waiting)
            mark_delivered(ctx, me, seqs)
        return [text, "\n\n(There is more: call again.)" if len(waiting) > len(seqs) else ""]


class Tasks(Report, frozen=True, kw_only=True):
    """List the tasks on this repository: each one's branch, stage and worktree, what its agent is
    doing, and which files it means to change."""

    name = "tasks"

    def run(self, seat: Seat) -> Iterable[str]:
        ctx = seat.ctx
        shown = ("name", "agent", "stage", "activity", "reason", "says", "needs", "worktree")
        return lines(
            {field: getattr(task, field) for field in shown}
            | {
                "intent": msgspec.to_builtins(ctx.store.intents.get(task.name)),
                "yours": task.name == seat.sender or None,
            }
            for task in status(ctx, {}).tasks
        )


class Conflicts(Report, frozen=True, kw_only=True):
    """Show which tasks' work, committed or not, would conflict if merged with each other or with
    the base branch, with both sides' lines. Lesser notes follow, such as overlapping intents."""

    name = "conflicts"
    task: Annotated[str, Meta(description="Only what concerns this task.")] = ""

    def run(self, seat: Seat) -> Iterable[str]:
        ctx = seat.ctx
        only = self.task and ctx.store.task(self.task).name
        report = known_conflicts(ctx) if ctx.broker.running() else sweep(ctx).report
        rows = msgspec.to_builtins([*report.conflicts, *report.notes])
        found = [{"kind": "conflict"} | row for row in rows if only in ("", *row["between"])]
        unseen = [f"{name} was not compared: {why}\n" for name, why in report.unseen.items()]
        return [*unseen, *(lines(found) or ["No conflicts."])]


def _in_full(message: Message) -> str:
    letter = message.letter
    text = letter.text + (f"\nFiles: {', '.join(letter.files)}" if letter.files else "")
    quoted = "".join(f"> {line}\n" for line in text.splitlines())
    return f"[Covey {letter.kind} {message.seq} from {sender_name(message.sender)}]\n{quoted}\n"


INSTRUCTIONS = (
    "You are one of several agents that Covey runs on this repository. These tools reach the others"
    " and the user. Mail and conflict warnings come into your context by themselves."
)
TOOLS: tuple[type[Tool], ...] = (
    *(Status, Intent, Ask, Send, Done, Blocked, Note),
    *(Notes, ReadMail, Tasks, Conflicts, Specs, Governance),
)
