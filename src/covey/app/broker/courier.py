"""Getting mail to a worker that is not in a turn: by its waiting hook, by a paste, or a launch."""

import os
import stat
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec import json

from covey.app.broker.reports import Receipt, Reports
from covey.app.broker.roster import Roster
from covey.app.broker.screens import Screens
from covey.app.context import Context
from covey.app.mail.inbox import close_items, open_item
from covey.app.tasks.ownership import own_if_free
from covey.app.workers.doze import wake
from covey.app.workers.line import spool_of
from covey.app.workers.paste import paste_prompt
from covey.app.workers.pause import is_paused
from covey.app.workers.typing import type_into
from covey.core.errors import CoveyError
from covey.core.talk.inbox import Item
from covey.core.task import Task

_REARMING_SECONDS = 1.5
"""A hook that waits for mail starts just after the turn has ended."""
_TYPING_SECONDS = 10
_OVERDUE_SECONDS = 5
_RETRY_SECONDS = 30

Errand = Callable[[str, Callable[[], object]], None]
"""Runs something slow in the background, unless one of that name is still running."""


class Courier:
    def __init__(
        self, ctx: Context, roster: Roster, reports: Reports, screens: Screens, errand: Errand
    ) -> None:
        self._ctx, self._roster, self._reports = ctx, roster, reports
        self._screens, self._errand = screens, errand
        self._next_wake: dict[str, float] = {}

    def deliver(self, tasks: Sequence[Task]) -> bool:
        """Returns whether anything is left that it may be able to deliver in a moment."""
        ctx, due = self._ctx, self._ctx.store.mail.to_wake()
        for key, item in ctx.store.inbox.open("mail waits ").items():
            if item.task not in due:
                close_items(ctx, key)
        soon = False
        for task in () if is_paused(ctx) else tasks:
            if task.dozing and task.name in due:
                soon = True
                if time.monotonic() >= self._next_wake.get(task.id, 0):
                    self._errand(f"wake {task.id}", partial(self._wake, task))
            elif task.worker and not task.headless and (task.name in due or _unprompted(task)):
                soon |= self._deliver_to(task, due.get(task.name))
        return soon

    def _deliver_to(self, task: Task, since: float | None) -> bool:
        presence, now = self._roster.presence(task), time.time()
        seen = self._screens.sightings.get(presence.launch)
        if presence.activity != "idle":
            unseen = presence.activity == "unknown" and now - presence.since > _OVERDUE_SECONDS
            if since is not None and unseen and now - since > _OVERDUE_SECONDS:
                self._flag(task, "waits", "mail waits, since Covey cannot tell if it is idle")
            return presence.activity == "unknown" and since is not None and now - since < 20
        if not _unprompted(task) and _ring(spool_of(self._ctx, task) / "waiter"):
            return True
        rearming = presence.hooked and now - presence.since < _REARMING_SECONDS
        if not rearming and seen is not None and now - seen.typed_at > _TYPING_SECONDS:
            self._errand(f"paste {task.id}", lambda: self._paste(task))
        return True

    def _wake(self, task: Task) -> None:
        try:
            wake(self._ctx, task.name)
        except (CoveyError, OSError) as error:
            self._next_wake[task.id] = time.monotonic() + _RETRY_SECONDS
            self._flag(task, "waits", f"mail waits, since it could not be woken: {error}")

    def _paste(self, task: Task) -> None:
        ctx = self._ctx
        if _unprompted(task):
            with own_if_free(ctx, task.name) as owned:
                if owned is not None:
                    paste_prompt(ctx, owned, patience=0)
            return
        text, seqs = self._reports.offer(task, for_a_turn=True)
        if not seqs:
            return

        def never_twice() -> None:
            ctx.store.mail.mark(task.name, seqs, "undelivered")

        result = type_into(ctx, task, self._roster.agent(task), text, on_paste=never_twice)
        if result == "taken":
            self._reports.acknowledge(task, json.encode(Receipt(messages=tuple(seqs))))
        elif result == "ignored":
            self._flag(
                task, "ignored", f"mail was pasted, but it gave no sign of taking it:\n{text}"
            )
        else:
            self._flag(task, "waits", "mail waits, since something covers its input line")

    def _flag(self, task: Task, why: str, text: str) -> None:
        launch = task.worker.launch if task.worker else None
        item = Item(kind="mail", task=task.name, time=time.time(), text=text, launch=launch)
        open_item(self._ctx, f"mail {why} {task.name} ", item)


def _unprompted(task: Task) -> bool:
    return task.prompt is not None and not task.prompt_sent


def _ring(fifo: Path) -> bool:
    """False if no hook waits there."""
    with suppress(OSError):
        descriptor = os.open(fifo, os.O_WRONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
        with open(descriptor, "wb", buffering=0) as waiter:
            return stat.S_ISFIFO(os.fstat(descriptor).st_mode) and bool(waiter.write(b"wake\n"))
    return False
