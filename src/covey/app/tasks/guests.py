"""A task's counterparts in the repositories that it includes.

Each is a task of the same name in that repository's own store, with no worker of its own. So it is
checked, landed and restored there like any other.
"""

from collections.abc import Iterator
from pathlib import Path

from covey.app.context import Context
from covey.core.task import Task


def included_contexts(ctx: Context, task: Task) -> Iterator[Context]:
    return (
        ctx.other(Path(each.repository)) for each in task.includes if Path(each.repository).is_dir()
    )


def guests(ctx: Context, task: Task) -> Iterator[tuple[Context, Task]]:
    for other in included_contexts(ctx, task):
        guest = other.store.find(task.name)
        if guest is not None and guest.host == task.id:
            yield other, guest
