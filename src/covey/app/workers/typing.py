"""The one place where Covey types into a pane."""

import re
import time
from collections.abc import Callable
from typing import Literal

from covey.app.context import Context
from covey.core.config.agent import Agent
from covey.core.talk.activity import read_screen
from covey.core.task import Activity, Task
from covey.core.text import printable

_MAY_BE_A_COMMAND = re.compile(r"\A[!/#]|[@$]\S*\Z")
_ENTERS = 3
_INPUT_ROWS = 30
_ANSWER_SECONDS = 1.2


def type_into(
    ctx: Context,
    task: Task,
    agent: Agent,
    text: str,
    *,
    on_paste: Callable[[], object] = lambda: None,
) -> Literal["not idle", "taken", "ignored"]:
    """Paste once, and only into an idle pane.

    Enter is pressed only while the input line or the pasted text shows, and no dialog does.
    """

    def look() -> tuple[Activity, str]:
        worker = task.worker
        surface = ctx.terminal.surfaces(worker.server).get(worker.launch) if worker else None
        if surface is None or not surface.alive:
            return "stopped", ""
        screen = ctx.terminal.screen(surface).rstrip()
        return read_screen(agent, surface.title, screen), screen

    assert task.worker is not None
    surface = ctx.terminal.surfaces(task.worker.server).get(task.worker.launch)
    if surface is None or look()[0] != "idle":
        return "not idle"
    # One that is starting can look idle for a moment, and would lose the paste.
    delay = max(agent.submit_delay_ms / 1000, 0.15)
    time.sleep(delay)
    if look()[0] != "idle":
        return "not idle"
    on_paste()
    # An escape code could end the paste early; and a CLI may act on the first or the last word.
    text = printable(text)
    ctx.terminal.paste(surface, f" {text} " if _MAY_BE_A_COMMAND.search(text) else text)
    time.sleep(delay)
    activity, pasted = look()
    row = _row_of(text, pasted)
    for _ in range(_ENTERS):
        if activity in ("waiting", "stopped") or (activity != "idle" and row is None):
            break
        ctx.terminal.submit(surface)
        deadline = time.monotonic() + _ANSWER_SECONDS
        while time.monotonic() < deadline:
            time.sleep(0.1)
            activity, screen = look()
            moved = screen != pasted if row is None else _row_of(text, screen) != row
            if moved or activity in ("working", "stopped"):
                return "ignored" if activity == "stopped" else "taken"
    return "ignored"


def _row_of(text: str, screen: str) -> int | None:
    """How far from the bottom the text ends, or the mark that a CLI shows in its place."""
    # By pieces, since a CLI may wrap it anywhere and draw a side bar beside it.
    end = next(filter(None, map(_letters, reversed(text.splitlines()))), "")[-40:]
    pieces = {end[at : at + 8] for at in range(max(len(end) - 7, 1))} - {""}
    for row, line in enumerate(reversed(screen.splitlines()[-_INPUT_ROWS:])):
        if any(piece in _letters(line) for piece in pieces) or "[paste" in line.lower():
            return row
    return None


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))
