"""The table of unfinished tasks at the foot of a running `covey go`."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

from rich.console import Console, RenderableType
from rich.live import Live
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from covey.app.context import Context
from covey.app.queries.logs import last_words
from covey.app.queries.status import reason
from covey.core.stages import Stage
from covey.core.task import Task
from covey.core.text import one_line
from covey.core.transcript import Said
from covey.entry.cli.output import STAGE_COLOURS, Styled, paint

_DOING = {Stage.CHECKING: "running the gates", Stage.APPROVED: "landing"}
_MOVING = (Stage.PLANNING, Stage.BUILDING, Stage.FIXING, *_DOING)


class LiveTable(AbstractContextManager["LiveTable"]):
    def __init__(self, ctx: Context) -> None:
        self.tasks: Sequence[Task] = ()
        self._ctx = ctx
        self._spinner = Spinner("dots", style="cyan")
        self._console = Console(highlight=False)
        self._live = Live(
            console=self._console, get_renderable=self._table, transient=True, refresh_per_second=8
        )

    def __enter__(self) -> "LiveTable":
        self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def say(self, *parts: str) -> None:
        safe = (part if isinstance(part, Styled) else paint(part) for part in parts)
        self._console.print(Text.from_ansi(" ".join(safe)))

    def _table(self) -> RenderableType:
        by_name = {task.name: task for task in self.tasks}
        shown = [task for task in self.tasks if task.stage in _MOVING]
        shown += [task for task in self.tasks if task.stage is Stage.QUEUED]
        room = max(self._console.height - 4, 1)
        table = Table.grid(padding=(0, 1), expand=True)
        for ratio in (None, None, None, 1):
            table.add_column(no_wrap=True, overflow="ellipsis", ratio=ratio)
        table.add_row()
        for task in shown[:room]:
            table.add_row(
                self._spinner if task.stage in _MOVING else " ",
                Text(one_line(task.name)),
                Text(f"{task.stage:8}", STAGE_COLOURS.get(task.stage, "dim")),
                Text(one_line(self._doing(task) or reason(task, by_name) or "", 200), "dim"),
            )
        if len(shown) > room:
            table.add_row(" ", Text(f"and {len(shown) - room} more", "dim"))
        return table

    def _doing(self, task: Task) -> str | None:
        if (last := last_words(self._ctx, task)) is None:
            return _DOING.get(task.stage)
        return last.text if isinstance(last, Said) else f"{last.tool} {last.detail}"
