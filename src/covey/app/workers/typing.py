"""The one place where Covey types into a pane."""

import re
import time
from collections.abc import Callable
from typing import Literal

from covey.app.context import Context
from covey.core.activity import read_screen
from covey.core.config.agent import Agent
from covey.core.task import Activity, Task
from covey.core.text import printable

_MAY_BE_A_COMMAND = re.compile(r"\A[!/#]|[@$]\S*\Z")
_ENTERS = 3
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

    Enter is pressed only on a screen that has not changed since the paste, and so holds no dialog.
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
    for _ in range(_ENTERS if activity not in ("waiting", "stopped") else 0):
        ctx.terminal.submit(surface)
        deadline = time.monotonic() + _ANSWER_SECONDS
        while time.monotonic() < deadline:
            time.sleep(0.1)
            if (now := look())[1] != pasted:
                return "ignored" if now[0] == "stopped" else "taken"
    return "ignored"
