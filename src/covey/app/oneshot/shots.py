"""The record of the one-shot runs that have started and not been collected."""

from pathlib import Path

from covey.app.context import Context
from covey.core.task import Record
from covey.store.database import Shelf
from covey.store.locks import Lock


class Shot(Record, frozen=True, kw_only=True):
    seat: str
    """Who it is, such as one task's judge. A seat has one run at a time."""
    matter: str
    """What it is about. A later caller adopts it only for the same."""
    job: str
    task: str
    """The task's id."""
    agent: str
    phase: str
    attempt: int
    seal: str
    """Of its checkout, before it started."""


def shots(ctx: Context) -> Shelf[Shot]:
    return Shelf(ctx.store, "shot", Shot)


def room_of(ctx: Context, job: str) -> Path:
    """Where it starts. Its checkout is a folder in there."""
    return _rooms(ctx) / job


def rooms_lock(ctx: Context) -> Lock:
    """Held from the making of a room until its run has started, and to clear one away."""
    return ctx.folder.lock("rooms")


def end_shots(ctx: Context, task_id: str | None = None) -> None:
    """Those of one task, or all. One that has finished is paid for, and stays to be collected."""
    with rooms_lock(ctx).hold():
        for shot in shots(ctx).all():
            if task_id in (None, shot.task) and ctx.runner.running(shot.job):
                shots(ctx).delete(shot.seat)
        clear_rooms(ctx)


def clear_rooms(ctx: Context) -> None:
    """End and delete what no record, or no task, stands behind. The caller holds the lock."""
    if not (present := [room.name for room in _rooms(ctx).glob("*")]):
        return
    tasks = {task.id for task in ctx.store.tasks()}
    for shot in shots(ctx).all():
        if shot.task not in tasks:
            shots(ctx).delete(shot.seat)
    for job in set(present) - {shot.job for shot in shots(ctx).all()}:
        if ctx.runner.running(job):
            ctx.runner.end([job])
        room = room_of(ctx, job)
        for folder in (room / "checkout", ctx.folder.scratch / job, room):
            ctx.worktrees.discard(folder)


def _rooms(ctx: Context) -> Path:
    return ctx.folder.path / "rooms"
