"""Stepping away: the workers run on, but Covey starts nothing new."""

from covey.app.context import Context


def pause(ctx: Context) -> None:
    with ctx.store.transaction():
        ctx.store.facts.put("paused", "yes")
        ctx.store.emit("paused")
    panes = [task.worker for task in ctx.store.tasks() if task.worker and not task.headless]
    for server in {worker.server for worker in panes}:
        ctx.terminal.detach(server)


def is_paused(ctx: Context) -> bool:
    return ctx.store.facts.get("paused") is not None


def resume(ctx: Context) -> None:
    if is_paused(ctx):
        with ctx.store.transaction():
            ctx.store.facts.delete("paused")
            ctx.store.emit("resumed")
