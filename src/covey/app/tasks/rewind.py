"""Taking a task's worktree back to the end of an earlier turn, and undoing that."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.mail.send import send
from covey.app.prompts import render
from covey.app.tasks.ownership import own, refuse_if_at_work
from covey.app.tasks.turns import (
    keep_turns,
    note_turns,
    obstacle,
    stored_turns,
    turn_lock,
    turns_of,
)
from covey.app.workers.company import is_alive
from covey.app.workers.sandbox import collect_commits
from covey.core.checkouts.turns import Turn, Turns, with_turn
from covey.core.driving.rounds import with_new_head
from covey.core.errors import CoveyError, UsageError
from covey.core.stages import Stage, Trigger
from covey.core.talk.mail import COVEY, Letter
from covey.core.task import Rewinding, Task, moved
from covey.core.text import listed


def rewind(ctx: Context, name: str, to: int | None) -> Turn:
    """By default one turn back. Changes since the end of the last turn count as one."""
    with _at_rest(ctx, name) as task:
        if to is not None and turns_of(ctx, task).find(to) is None:
            raise UsageError(f"{name} has no turn {to}", f"`covey rewind {name} --list` shows them")
        turns = _with_the_present(ctx, task, needed=to)
        number = turns.before if to is None else to
        if number == turns.at:
            where = f"turn {number}" if number else "its start"
            raise CoveyError(
                f"{name} is at {where} already", f"`covey rewind {name} --list` shows its turns"
            )
        turns = replace(turns, undo=(*turns.undo, turns.at), rebased=task.rebased)
        _go(ctx, task, turns, number)
        return _turn(turns, number)


def can_undo_rewind(ctx: Context, task: Task) -> bool:
    turns = stored_turns(ctx, task)
    return bool(turns and turns.undo and task.rebased in (None, turns.rebased))


def undo_rewind(ctx: Context, name: str) -> Task:
    with _at_rest(ctx, name) as task:
        if not can_undo_rewind(ctx, task):
            raise CoveyError(f"{name} has gone on", f"`covey rewind {name} --list` shows its turns")
        before = turns_of(ctx, task).at
        turns = _with_the_present(ctx, task)
        task = _go(ctx, task, replace(turns, undo=turns.undo[:-1]), turns.undo[-1])
        if turns.at != before:
            ctx.notify(f"{name}: what changed since the rewind is kept as turn {turns.at}")
        return task


def resume_rewinding(ctx: Context, task: Task) -> Task:
    """After a crash. Somebody may have worked there since, so that is saved as well."""
    assert isinstance(task.intent, Rewinding)
    with turn_lock(ctx, task).hold():
        try:
            if found := obstacle(ctx, task):
                raise CoveyError(*found)
            return _finish(ctx, task, _with_the_present(ctx, task, needed=task.intent.turn))
        except CoveyError as error:  # It must not stand in the way of every later command.
            ctx.notify(f"{task.name}: an interrupted rewind was given up: {error.cause}")
            return ctx.store.save(replace(task, intent=None))


@contextmanager
def _at_rest(ctx: Context, name: str) -> Iterator[Task]:
    refuse_if_at_work(ctx, ctx.store.task(name))
    with own(ctx, name, demand=True) as task, turn_lock(ctx, task).hold():
        _refuse_if_in_a_turn(ctx, task)
        collect_commits(ctx, task)
        if found := obstacle(ctx, task):
            raise CoveyError(f"cannot rewind {name}: {found[0]}", found[1])
        yield task


def _refuse_if_in_a_turn(ctx: Context, task: Task) -> None:
    if task.worker is None or not is_alive(ctx, task):
        return
    stop = f"end it with `covey stop {task.name}`"
    presence = ctx.store.presence(task) if ctx.broker.running() else None
    activity = presence.activity if presence else "unknown"
    if activity in ("working", "waiting"):
        raise CoveyError(f"{task.agent} is in a turn on {task.name}", f"let it finish, or {stop}")
    if activity not in ("idle", "limited"):
        raise CoveyError(f"Covey cannot tell if {task.agent} is in a turn on {task.name}", stop)


def _with_the_present(ctx: Context, task: Task, needed: int | None = None) -> Turns:
    turns = turns_of(ctx, task)
    saved = ctx.work.save(Path(str(task.worktree)), turns.state)
    if saved != turns.state:
        # A turn that is to be undone to is never the one that makes room.
        guarded = replace(turns, undo=(*turns.undo, needed or 0))
        turns = replace(with_turn(guarded, saved, time.time(), interim=True), undo=turns.undo)
        keep_turns(ctx, task, turns)
    return turns


def _go(ctx: Context, task: Task, turns: Turns, number: int) -> Task:
    ignored = ctx.work.edits(Path(str(task.worktree))).ignored
    keep = {*map(os.fsencode, (*ignored, *task.provided, *task.planted)), *turns.spared}
    intent = Rewinding(turn=number, keep=tuple(sorted(keep)))
    with ctx.store.transaction():
        note_turns(ctx, task, turns)
        task = ctx.store.save(replace(task, intent=intent))
    try:
        return _finish(ctx, task, turns)
    except CoveyError as error:
        ctx.store.save(replace(task, intent=None))
        raise CoveyError(
            f"{task.name} is only part of the way to turn {number}: {error.cause}",
            f"settle that, then `covey rewind {task.name} --to {number}`; it was at {turns.at}",
        ) from None


def _finish(ctx: Context, task: Task, turns: Turns) -> Task:
    assert isinstance(task.intent, Rewinding)
    path, turn = Path(str(task.worktree)), _turn(turns, task.intent.turn)
    keep = list(map(os.fsdecode, task.intent.keep))
    try:
        ctx.work.put_back(path, turns.state, turn.saved, keep)
    except OSError as error:
        raise CoveyError(f"{error.filename}: {error.strerror}") from None
    state = ctx.work.save(path, turn.saved)
    bare = set(keep) - set(ctx.work.edits(path).ignored) if state != turn.saved else set()
    turns = replace(turns, at=turn.number, state=state, spared=tuple(map(os.fsencode, bare)))
    keep_turns(ctx, task, turns)
    where = f"the end of turn {turn.number}" if turn.number else "the start of the task"
    text = render(ctx, "rewound", where=where, task=task.name, head=state.head[:12])
    if task.includes:
        others = listed(each.repository for each in task.includes)
        ctx.notify(f"{task.name}: its worktrees of {others} stay as they are")
    with ctx.store.transaction():
        send(ctx, COVEY, Letter(kind="feedback", to=task.name, text=text), wakes=False)
        task = _restaged(replace(task, intent=None), state.head)
        return ctx.store.save(task, "rewound", turn=turn.number, head=state.head)


def _restaged(task: Task, head: str) -> Task:
    if task.headless and task.stage is not Stage.LANDED:
        built = task.built and head != task.start
        task = replace(task, built=built, judged=None, feedback=None, merge_first=None)
        return moved(task, Trigger.HOLD, f"rewound; `covey task retry {task.name}` goes on")
    if task.stage in (Stage.READY, Stage.APPROVED) and head != task.judged:
        return replace(with_new_head(task), reason="rewound")
    return task


def _turn(turns: Turns, number: int) -> Turn:
    turn = turns.find(number)
    assert turn is not None, "a turn is kept while a rewind needs it"
    return turn
