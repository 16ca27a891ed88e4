"""Moving the base. The caller holds the queue's lock."""

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.tasks.ownership import own_name
from covey.core.errors import InTheWay, Unsettled
from covey.core.landing import Entry, Move
from covey.core.rounds import with_new_head
from covey.core.stages import Stage, Trigger
from covey.core.task import moved


def move_base(ctx: Context, move: Move) -> bool:
    """False if the base is no longer where the move starts."""
    ctx.store.moves.put("move", move)
    names = ", ".join(entry.branch for entry in move.entries)
    try:
        ctx.merger.advance(move.base, move.old, move.new, f"covey: land {names}"[:200])
    except InTheWay:
        ctx.store.moves.delete("move")
        raise
    return _settle(ctx, move)


def repair(ctx: Context) -> None:
    """Finish or undo a move whose command was killed."""
    for move in ctx.store.moves.all():
        if ctx.history.head(move.base) == move.old:
            ctx.merger.resume(move.base, move.old, move.new)
        _settle(ctx, move)


def repair_if_free(ctx: Context) -> None:
    with ctx.folder.lock("queue").hold(wait=False) as taken:
        try:
            if taken:
                repair(ctx)
        except Unsettled as error:
            ctx.notify(str(error))


def mark_landed(ctx: Context, entry: Entry) -> None:
    with own_name(ctx, entry.branch) as task:
        if task is None or task.stage is Stage.LANDED or (task.headless and task.worker):
            return
        task = ctx.store.save(moved(replace(task, judged=entry.head), Trigger.LAND))
        if ctx.history.head(task.name) not in (entry.head, None):
            ctx.store.save(with_new_head(task))


def _settle(ctx: Context, move: Move) -> bool:
    """Nothing counts as landed until the base has been read back."""
    now = ctx.history.head(move.base)
    landed = now is not None and (now == move.new or ctx.history.contains(now, move.new))
    for entry in move.entries if landed else ():
        mark_landed(ctx, entry)
    with ctx.store.transaction():
        if landed:
            branches = [entry.branch for entry in move.entries]
            ctx.store.emit("base", base=move.base, old=move.old, new=move.new, branches=branches)
        ctx.store.moves.delete("move")
    return landed
