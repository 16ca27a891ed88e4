"""Taking what workers report, live or from their spools, and handing them their mail in reply."""

import os
import re
import stat
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec.structs import replace

from covey.agents.hooks.base import Hooks
from covey.app.broker.roster import Roster
from covey.app.context import Context
from covey.app.mail.inbox import close_item, open_item
from covey.app.mail.send import mark_delivered, send
from covey.app.workers.line import spool_of
from covey.app.workers.pause import is_paused
from covey.core.errors import CoveyError
from covey.core.talk.activity import Report, after_report, doing
from covey.core.talk.inbox import Item
from covey.core.talk.mail import COVEY, Letter, Message, as_context
from covey.core.task import Task

MAX_BODY_BYTES = 8 << 20
_OFFER_SECONDS = 5
"""Mail that was handed to a hook is not handed to another until its receipt is overdue."""


_HALF_A_CHARACTER = re.compile(
    rb"(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w", re.IGNORECASE
)
_Number = Annotated[int, msgspec.Meta(ge=0, le=2**62)]


class Receipt(msgspec.Struct, frozen=True, omit_defaults=True):
    messages: tuple[_Number, ...] = ()
    item: _Number | None = None


class Reply(NamedTuple):
    content: bytes = b""
    receipt: Receipt | None = None


class Reports:
    def __init__(self, ctx: Context, roster: Roster) -> None:
        self._ctx, self._roster = ctx, roster
        self._offered: dict[str, float] = {}
        self._offering = threading.Lock()

    def hear(self, task: Task, body: bytes) -> Report:
        # An agent that cuts a text short can leave half a character, which JSON cannot hold.
        whole = _HALF_A_CHARACTER.sub(lambda found: found[1] or b"?", body)
        payload = msgspec.json.decode(whole.decode(errors="replace"), type=dict[str, Any])
        hooks = self._roster.hooks(task)
        report = hooks.hear(payload)
        with self._roster.turn(task):
            prompts = self._ctx.store.inbox.open(f"prompt {task.id} ")
            if key := _settled(report, prompts, hooks):
                close_item(self._ctx, prompts.pop(key))
            # One of several tool calls may go on while another waits for its answer.
            still_waits = prompts and report.moment in ("tool", "tooled", "answered")
            heard = (
                replace(report, moment="other")
                if still_waits or (task.headless and report.moment == "asks")
                else report
            )
            self._roster.update(task, lambda presence: after_report(presence, heard, time.time()))
            if report.moment == "rests" and (tokens := hooks.context_tokens(report)):
                self._roster.update(task, lambda presence: replace(presence, context_tokens=tokens))
        self._roster.progress[task.name] = time.time()
        if report.moment == "tooled" and not report.only_read:
            self._roster.on_activity(task)
        return report

    def take(self, task: Task, body: bytes) -> Reply:
        """A call that does not wait for a person."""
        with self._roster.turn(task):
            self.drain(task)
            report = self.hear(task, body)
            if report.moment == "asks":
                self.open_prompt(task, report, None)
            hooks = self._roster.hooks(task)
            if hooks.context(report, "") is None:
                return Reply()
            starting = report.moment == "started" and not task.headless
            if starting and task.name in self._ctx.store.mail.to_wake():
                return Reply()  # Handed over now, it would start no turn.
            text, seqs = self.offer(task, for_a_turn=report.moment == "rests")
            if not seqs:
                return Reply()
            if report.moment == "rests":
                self._roster.update(task, lambda presence: doing(presence, "working", time.time()))
            content = msgspec.json.encode(hooks.context(report, text))
            return Reply(content, Receipt(messages=tuple(seqs)))

    def wake(self, task: Task) -> Reply:
        text, seqs = self.offer(task, for_a_turn=True)
        return Reply(text.encode(), Receipt(messages=tuple(seqs))) if seqs else Reply()

    def open_prompt(self, task: Task, report: Report, ask: str | None) -> Item | None:
        """`ask` names the hook call that waits for the answer."""
        if task.headless or task.worker is None:
            return None
        item = Item(
            kind="prompt",
            task=task.name,
            time=time.time(),
            text=report.text,
            launch=task.worker.launch,
            relayed=ask is not None and self._roster.hooks(task).relay != "never",
            choices=report.choices,
            rule=report.rule,
        )
        with self._ctx.store.transaction():
            for seen_on_screen in self._ctx.store.inbox.open(f"prompt {task.id} screen").values():
                close_item(self._ctx, seen_on_screen)
            return open_item(self._ctx, f"prompt {task.id} {report.call} {ask}", item)

    def offer(self, task: Task, *, for_a_turn: bool) -> tuple[str, list[int]]:
        """With `for_a_turn`, nothing unless some of it is worth starting one."""
        store = self._ctx.store
        with self._offering:
            if time.monotonic() < self._offered.get(task.id, 0):
                return "", []
            queued = store.mail.deliveries(task.name, "queued", most=100)
            if not queued or (
                for_a_turn and (is_paused(self._ctx) or task.name not in store.mail.to_wake())
            ):
                return "", []
            self._offered[task.id] = time.monotonic() + _OFFER_SECONDS
            return as_context([each.message for each in queued])

    def acknowledge(self, task: Task, body: bytes) -> None:
        receipt = msgspec.json.decode(body, type=Receipt)
        store = self._ctx.store
        with store.transaction():
            mark_delivered(self._ctx, task.name, list(receipt.messages))
            item, _ = store.inbox.get(receipt.item or 0) or (None, False)
            if item is not None and item.task == task.name and item.answer is not None:
                store.inbox.update(replace(item, delivered=True))
                close_item(self._ctx, item)
        self._offered.pop(task.id, None)
        if receipt.item is not None and not store.inbox.open(f"prompt {task.id} "):
            self._roster.update(task, lambda presence: doing(presence, "working", time.time()))

    def post(self, task: Task, letter: Letter) -> Message:
        with self._roster.turn(task):
            self.drain(task)
            self._roster.progress[task.name] = time.time()
            return send(self._ctx, task.name, letter)

    def drain(self, task: Task) -> None:
        """What it wrote while no broker answered, in order. Each file goes once it is stored."""
        folder = spool_of(self._ctx, task)
        with self._roster.turn(task), suppress(FileNotFoundError, NotADirectoryError):
            # The worker can write here, and could put a link to something else in a file's place.
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            try:
                for name in _in_order(descriptor):
                    with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
                        self._replay(task, name, _read(descriptor, name))
                    with suppress(OSError):
                        os.unlink(name, dir_fd=descriptor)
            finally:
                os.close(descriptor)

    def _replay(self, task: Task, name: str, body: bytes) -> None:
        if name.endswith(".receipt"):
            self.acknowledge(task, body)
        elif name.endswith(".letter"):
            self._post_late(task, msgspec.json.decode(body, type=Letter))
        elif task.worker is not None and name.endswith(f".{task.worker.launch}.hook"):
            report = self.hear(task, body)
            if report.moment == "asks":
                self.open_prompt(task, report, None)

    def _post_late(self, task: Task, letter: Letter) -> None:
        try:
            send(self._ctx, task.name, letter)
        except CoveyError as error:  # Its sender is no longer there to be told.
            text = f"Your {letter.kind} was not sent: {error.cause}"
            send(self._ctx, COVEY, Letter(kind="feedback", to=task.name, text=text), wakes=False)


def _settled(report: Report, prompts: Mapping[str, Item], hooks: Hooks) -> str | None:
    """The oldest that this report ends. An agent that only announces its prompts names no call."""
    if hooks.relay == "never":
        return next(iter(prompts), None) if report.moment in ("tooled", "asks") else None
    ended = report.moment in ("tooled", "answered")
    return next((key for key in prompts if ended and key.split()[2] == report.call), None)


def _in_order(folder: int) -> list[str]:
    """A listing can miss a file that arrives meanwhile, yet hold a later one; a second has both."""
    last = max((name for name in os.listdir(folder) if name[0].isdigit()), default=None)
    return sorted(n for n in os.listdir(folder) if n[0].isdigit() and n <= last) if last else []


def _read(folder: int, name: str) -> bytes:
    """Nothing, unless it is a plain file that its owner can read."""
    with suppress(FileNotFoundError, PermissionError):
        if stat.S_ISREG(os.lstat(name, dir_fd=folder).st_mode):
            flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
            with open(os.open(name, flags, dir_fd=folder), "rb") as file:
                return file.read(MAX_BODY_BYTES) or b""
    return b""
