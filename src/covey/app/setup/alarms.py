"""A person's review of a tamper alarm."""

from typing import Literal, NamedTuple

from covey.app.context import Context
from covey.app.setup.tamper import accept, alarms, holds, tampered_for
from covey.app.tasks.guests import included_contexts
from covey.app.tasks.steer import retry
from covey.core.safety.tamper import Wire
from covey.core.stages import Stage
from covey.core.task import Task


class Tampering(NamedTuple):
    owner: Context
    key: str
    name: str
    how: Literal["added", "changed", "removed"]
    now: Wire | None


def tamperings(ctx: Context) -> list[Tampering]:
    """Here, and in the repositories that a held task includes."""
    others = (other for task in _held(ctx) for other in included_contexts(ctx, task))
    return [
        Tampering(owner, key, name, "removed" if not now else "changed" if old else "added", now)
        for owner in dict.fromkeys([ctx, *others])
        for key, (name, old, now) in alarms(owner).items()
    ]


def accept_tamperings(seen: list[Tampering]) -> None:
    for each in seen:
        accept(each.owner, {each.key: each.now})
        each.owner.store.emit("trusted", settings=[each.name])


def release_held(ctx: Context) -> list[Task]:
    """The tasks that an alarm held, unless one still stands."""
    released = []
    for task in _held(ctx):
        if not tampered_for(ctx, task):
            released.append(retry(ctx, task.name))
            holds(ctx).delete(task.id)
    return released


def _held(ctx: Context) -> list[Task]:
    return [
        task
        for task in ctx.store.tasks()
        if task.stage is Stage.HELD and task.reason and holds(ctx).get(task.id) == task.reason
    ]
