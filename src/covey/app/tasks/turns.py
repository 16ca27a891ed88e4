"""A snapshot at the end of each turn."""

import time
from pathlib import Path

from covey.app.context import Context
from covey.app.tasks.refs import snapshot_ref, turn_refs
from covey.core.checkouts.turns import Saved, Turn, Turns, with_turn
from covey.core.task import Task
from covey.store.database import Shelf
from covey.store.locks import Lock


def turn_lock(ctx: Context, task: Task) -> Lock:
    """Taken after the task's own lock, never before."""
    return ctx.folder.lock(f"turns {task.id}")


def save_turn(ctx: Context, task: Task) -> None:
    """Needs no lock on the task."""
    with turn_lock(ctx, task).hold():
        current = ctx.store.find(task.name)
        if current is None or current.id != task.id or current.intent or obstacle(ctx, current):
            return
        path, turns = Path(str(current.worktree)), turns_of(ctx, current)
        if (saved := ctx.work.save(path, turns.state)) != turns.state:
            keep_turns(ctx, current, with_turn(turns, saved, time.time(), interim=False))


def obstacle(ctx: Context, task: Task) -> tuple[str, str] | None:
    """Why its worktree is in no state to come back to or to leave, and the remedy."""
    path = Path(task.worktree or "")
    if task.in_place:
        return "it works in the main checkout, which is not Covey's to reset", "use git there"
    if task.worktree is None or task.start is None or not ctx.worktrees.is_sound(path):
        return "it has no worktree", "start it first"
    if operation := ctx.work.unfinished(path):
        return f"{operation} is under way in {path}", "finish or abort that first"
    if ctx.work.position(path)[1] != task.name:
        return "its worktree is not on its branch", f"run `git switch {task.name}` in {path}"
    return None


def stored_turns(ctx: Context, task: Task) -> Turns | None:
    return _shelf(ctx).get(task.id)


def turns_of(ctx: Context, task: Task) -> Turns:
    """Of a task that has started."""
    if stored := stored_turns(ctx, task):
        return stored
    forked_at = task.seed and ctx.history.resolve(f"{task.seed}^")
    start = Saved(forked_at, task.seed) if forked_at else Saved(str(task.start))
    return Turns(kept=(Turn(number=0, time=task.created, saved=start),), state=start)


def keep_turns(ctx: Context, task: Task, turns: Turns) -> None:
    """The caller holds the turn lock. Refs come first and go last, so no record lacks its own."""
    prefix = turn_refs(task)
    wanted = {str(turn.number): turn.saved.commit for turn in turns.kept}
    wanted["now"] = turns.state.commit
    held = ctx.history.heads(prefix)
    new = {prefix + name: commit for name, commit in wanted.items() if held.get(name) != commit}
    # It is also what a worktree that somebody deletes is rebuilt from.
    ctx.history.set_refs({**new, snapshot_ref(task): turns.state.snapshot})
    _shelf(ctx).put(task.id, turns)
    if dropped := held.keys() - wanted.keys():
        ctx.history.set_refs({prefix + name: None for name in dropped})


def note_turns(ctx: Context, task: Task, turns: Turns) -> None:
    """For a change that needs no new ref, and so can join a transaction."""
    _shelf(ctx).put(task.id, turns)


def forget_turns(ctx: Context, task: Task) -> None:
    with turn_lock(ctx, task).hold():
        _shelf(ctx).delete(task.id)
        prefix = turn_refs(task)
        if held := ctx.history.heads(prefix):
            ctx.history.set_refs({prefix + name: None for name in held})


def _shelf(ctx: Context) -> Shelf[Turns]:
    return Shelf(ctx.store, "turns", Turns)
