"""The durable queue: a ticket for each approved head, which is pinned until it has a result."""

import time
from collections.abc import Sequence

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.tasks.refs import queue_ref
from covey.core.queue.landing import Entry, Result, Ticket
from covey.store.folder import new_id

_KEEP_SECONDS = 3600


def waiting(ctx: Context) -> list[Ticket]:
    return [ticket for ticket in ctx.store.tickets.all() if ticket.result is None]


def enqueue(ctx: Context, entries: Sequence[Entry]) -> list[Ticket]:
    """A head that waits already keeps its ticket."""
    ctx.history.set_refs({queue_ref(entry.head): entry.head for entry in entries})
    tickets = []
    with ctx.store.transaction():
        for old in ctx.store.tickets.all():
            if old.result is not None and time.time() - old.time > _KEEP_SECONDS:
                ctx.store.tickets.delete(old.id)
        earlier = {ticket.entry.branch: ticket for ticket in waiting(ctx)}
        for entry in entries:
            ticket = earlier.get(entry.branch)
            if ticket is not None and ticket.entry.head != entry.head:
                close(ctx, ticket, withdrawn(ticket, "a newer head took its place"))
            if ticket is None or ticket.entry.head != entry.head:
                ticket = Ticket(id=new_id(), entry=entry, time=time.time())
                ctx.store.emit("queued", entry.branch, head=entry.head)
            tickets.append(replace(ticket, entry=entry))
            ctx.store.tickets.put(ticket.id, tickets[-1])
    return tickets


def close(ctx: Context, ticket: Ticket, result: Result) -> None:
    with ctx.store.transaction():
        ctx.store.tickets.put(ticket.id, replace(ticket, result=result, time=time.time()))
        about = {"result": result.kind, "reason": result.reason, "partner": result.partner}
        ctx.store.emit("dequeued", ticket.entry.branch, **about)


def withdrawn(ticket: Ticket, reason: str) -> Result:
    return Result(branch=ticket.entry.branch, kind="withdrawn", reason=reason)


def unpin(ctx: Context) -> None:
    """All that no longer waits. The caller holds the queue's lock."""
    prefix = queue_ref("")
    pinned = ctx.history.heads(prefix).keys() - {ticket.entry.head for ticket in waiting(ctx)}
    if pinned:
        ctx.history.set_refs({prefix + head: None for head in pinned})


def withdraw(ctx: Context, branch: str, reason: str) -> bool:
    """Whether it was waiting."""
    with ctx.store.transaction():
        found = [ticket for ticket in waiting(ctx) if ticket.entry.branch == branch]
        for ticket in found:
            close(ctx, ticket, withdrawn(ticket, reason))
    return bool(found)
