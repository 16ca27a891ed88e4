"""`start --supervise`: gates and feedback for interactive workers, whenever a turn adds commits."""

from collections.abc import Sequence

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.gates.check import check_owned
from covey.app.mail.send import send
from covey.app.tasks.sync import follow_branch
from covey.app.workers.sandbox import collect_commits
from covey.core.errors import CoveyError, Interrupted
from covey.core.stages import Stage, Trigger
from covey.core.talk.mail import COVEY, Letter
from covey.core.task import Task, moved
from covey.core.text import count, escaped


def turned(ctx: Context, tasks: Sequence[Task]) -> frozenset[str]:
    """Those that have come to rest since they were last looked at."""
    presences = ((task, ctx.store.presence(task)) for task in tasks if task.supervised)
    return frozenset(
        task.name
        for task, presence in presences
        if presence and presence.activity == "idle" and presence.since != task.supervised_turn[0]
    )


def is_supervising(ctx: Context, tasks: Sequence[Task]) -> bool:
    presences = (ctx.store.presence(task) for task in tasks if task.supervised and task.worker)
    alive = any(presence is None or presence.activity != "stopped" for presence in presences)
    return (alive and ctx.broker.running()) or any(t.supervised and t.dozing for t in tasks)


def check_turn(ctx: Context, task: Task) -> None:
    """The caller owns the task."""
    presence = ctx.store.presence(task)
    collect_commits(ctx, task)
    head, seen = ctx.history.head(task.name) or "", task.supervised_turn[1]
    task = replace(
        follow_branch(ctx, task), supervised_turn=(presence.since if presence else 0, head)
    )
    ctx.store.save(task)
    if (
        head == seen
        or task.stage is not Stage.BUILDING
        or ctx.history.contains(ctx.base_head(), head)
    ):
        return
    try:
        checked = check_owned(ctx, task)
    except CoveyError as error:
        again = replace(
            ctx.store.task(task.name),
            supervised_turn=(0, "") if isinstance(error, Interrupted) else task.supervised_turn,
        )
        ctx.store.save(moved(again, Trigger.REOPEN, error.cause))
        raise
    task, rounds = checked.task, ctx.config.go.fix_rounds
    if checked.ok or task.feedback is None:
        ctx.store.save(replace(task, rounds=0) if checked.ok else task)
    elif task.rounds >= rounds:
        reason = f"{task.reason} after {count(task.rounds, 'fix round')}"
        ctx.store.save(moved(task, Trigger.FAIL, reason))
    else:
        with ctx.store.transaction():
            ctx.store.save(replace(task, rounds=task.rounds + 1))
            send(
                ctx,
                COVEY,
                Letter(kind="feedback", to=task.name, text=escaped(task.feedback)[:24_000]),
            )
