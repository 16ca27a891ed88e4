"""Moving the base, here or on a remote. The caller holds the queue's lock."""

from covey.app.context import Context
from covey.app.landing.aftermath import settle
from covey.app.landing.fetch import fetch_base
from covey.app.tasks.sync import exchange_commits
from covey.core.errors import CoveyError, InTheWay
from covey.core.queue.landing import Move, Result


def target_head(ctx: Context) -> str:
    """Where the base is now; on the remote, if that is where landing goes."""
    return fetch_base(ctx) or ctx.base_head()


def move_base(ctx: Context, move: Move) -> bool:
    """Carry out the stored move. False if the base is no longer where it starts."""
    names = ", ".join(ticket.entry.branch for ticket in move.tickets)
    try:
        if move.remote is None:
            ctx.merger.advance(move.base, move.old, move.new, f"covey: land {names}"[:200])
        else:
            ctx.lander.push(move.remote, move.base, move.old, move.new)
            if target_head(ctx) == move.old:
                raise InTheWay(
                    f"{move.remote} does not show the push when it is read back",
                    "its push URL and its fetch URL must lead to the same repository",
                )
    except InTheWay:
        # A push can be refused for a race that it lost, and can arrive although it seemed to fail.
        if move.remote is None or target_head(ctx) == move.old:
            ctx.store.moves.delete("move")
            raise
    return _read_back(ctx, move)


def repair(ctx: Context) -> None:
    """Finish or forget a move whose command was killed."""
    for move in ctx.store.moves.all():
        if move.remote is not None:
            fetch_base(ctx)
        elif ctx.history.head(move.base) == move.old:
            ctx.merger.resume(move.base, move.old, move.new)
        _read_back(ctx, move)


def repair_if_free(ctx: Context) -> None:
    with ctx.folder.lock("queue").hold(wait=False) as taken:
        try:
            if taken:
                repair(ctx)
        except CoveyError as error:
            ctx.notify(str(error))


def _read_back(ctx: Context, move: Move) -> bool:
    """Nothing counts as landed until the base has been seen to hold it."""
    now = ctx.history.head(move.base) if move.remote is None else ctx.base_head()
    landed = now is not None and (now == move.new or ctx.history.contains(now, move.new))
    if landed and now is not None and move.remote is not None:
        _follow(ctx, move, now)
    for ticket in move.tickets if landed else ():
        where = "/".join(filter(None, [move.remote, move.base]))
        settle(
            ctx,
            ticket,
            Result(branch=ticket.entry.branch, kind="landed", reason=f"landed on {where}"),
        )
    with ctx.store.transaction():
        if landed:
            branches = [ticket.entry.branch for ticket in move.tickets]
            ctx.store.emit("base", base=move.base, old=move.old, new=move.new, branches=branches)
        ctx.store.moves.delete("move")
    exchange_commits(ctx, [task for task in ctx.store.tasks() if task.worker])
    return landed


def _follow(ctx: Context, move: Move, now: str) -> None:
    """The local base goes along, where that harms nothing."""
    local = ctx.history.head(move.base)
    if local is None or local == now:
        return
    try:
        if not ctx.history.contains(now, local):
            raise InTheWay(f"it has commits that {move.remote} lacks")
        ctx.merger.resume(move.base, local, now)
        ctx.merger.advance(move.base, local, now, f"covey: follow {move.remote}")
    except InTheWay as error:
        ctx.notify(f"your own {move.base} stays behind {move.remote}: {error.cause}")
