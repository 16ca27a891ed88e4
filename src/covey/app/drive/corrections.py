"""The heads-up that a task is taking many fix rounds."""

import time
from collections.abc import Sequence

from covey.app.context import Context
from covey.app.mail.inbox import close_item, open_item
from covey.core.stages import Stage
from covey.core.talk.inbox import Item
from covey.core.task import Task
from covey.core.text import count

_KEY = "rounds "


def note_corrections(ctx: Context, tasks: Sequence[Task]) -> None:
    """One item for as long as it is still being fixed."""
    after = ctx.config.supervisor.correction.escalate_after_cycles
    noted = ctx.store.inbox.open(_KEY)
    for task in tasks:
        at_it = task.stage in (Stage.BUILDING, Stage.FIXING, Stage.CHECKING)
        if at_it and task.rounds >= after and _KEY + task.id not in noted:
            text = f"it has taken {count(task.rounds, 'fix round')}, and goes on"
            remedy = f"covey logs {task.name}"
            item = Item(kind="failure", task=task.name, time=time.time(), text=text, remedy=remedy)
            open_item(ctx, _KEY + task.id, item)
        elif not (at_it and task.rounds >= after) and _KEY + task.id in noted:
            close_item(ctx, noted[_KEY + task.id])
