"""What every task is doing."""

import os
from collections.abc import Mapping, Sequence

from covey.app.context import Context
from covey.app.tasks.guests import guests
from covey.app.workers.limits import parked
from covey.app.workers.pause import is_paused
from covey.core.driving.schedule import unmet_needs
from covey.core.stages import WORKING, Stage
from covey.core.task import Activity, Task
from covey.core.text import listed
from covey.ports.terminal import Surface
from covey.wire.status import IncludedStatus, Status, TaskStatus


def status(ctx: Context, heads: Mapping[str, str]) -> Status:
    tasks = ctx.store.tasks()
    by_name = {task.name: task for task in tasks}
    surfaces = _surfaces(ctx, tasks)
    watched = ctx.broker.running()
    rows = [
        TaskStatus(
            name=task.name,
            agent=task.agent,
            stage=task.stage,
            activity=_activity(ctx, task, surfaces, watched),
            worktree=task.worktree,
            head=heads.get(task.name),
            reason=reason(task, by_name),
            says=ctx.store.statuses.get(task.name),
            headless=task.headless,
            created=task.created,
            fix_rounds=task.rounds,
            needs=task.needs,
            approved_head=task.approval.head if task.approval else None,
            includes=[
                IncludedStatus(
                    repository=str(other.place.home),
                    worktree=guest.worktree,
                    head=other.history.head(guest.name),
                    stage=guest.stage,
                )
                for other, guest in guests(ctx, task)
            ],
        )
        for task in tasks
    ]
    return Status(
        paused=is_paused(ctx),
        queue=[t.entry.branch for t in ctx.store.tickets.all() if t.result is None],
        tasks=rows,
    )


def reason(task: Task, by_name: Mapping[str, Task]) -> str | None:
    if task.stage is Stage.QUEUED and (needs := unmet_needs(task, by_name)):
        return f"waits for {listed(needs)}"
    if task.worktree is not None and task.intent is None and not os.path.exists(task.worktree):
        return f"its worktree is gone; `covey {'go' if task.headless else 'start'}` rebuilds it"
    if task.dozing:
        return "stopped for being idle; mail or `covey attach` resumes it"
    return task.reason


def _surfaces(ctx: Context, tasks: Sequence[Task]) -> dict[str, Surface]:
    servers = {task.worker.server for task in tasks if task.worker and not task.headless}
    return {key: each for server in servers for key, each in ctx.terminal.surfaces(server).items()}


def _activity(ctx: Context, task: Task, surfaces: Mapping[str, Surface], watched: bool) -> Activity:
    if task.worker is None:
        rests = task.headless and task.stage in WORKING and task.agent in parked(ctx)
        return "limited" if rests or task.not_before > ctx.began else "stopped"
    if task.headless:
        return "working" if ctx.runner.running(task.worker.launch) else "stopped"
    surface = surfaces.get(task.worker.launch)
    if surface is None or not surface.alive:
        return "stopped"
    presence = ctx.store.presence(task)
    return "unknown" if not watched else presence.activity if presence else "starting"
