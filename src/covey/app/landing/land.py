"""Landing: put heads in the queue, and wait for their results.

Whoever gets the queue's lock works it for everyone. The others wait, and take over if it dies.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack

from covey.app.context import Context
from covey.app.landing import tickets
from covey.app.landing.aftermath import settle
from covey.app.landing.session import work_the_queue
from covey.app.setup.trust import require_trust
from covey.core.errors import CoveyError, Interrupted
from covey.core.queue.landing import Entry, Result


def land(
    ctx: Context, entries: Sequence[Entry], report: Callable[[Result], None] = lambda _: None
) -> list[Result]:
    """In the order of `entries`. The queue may go on for others after this has returned."""
    require_trust(ctx)
    ctx.history.check_identity()
    earlier = tickets.waiting(ctx)
    mine = tickets.enqueue(ctx, entries)
    results: dict[str, Result] = {}
    worker: Future[None] | None = None
    with ctx.store.bell.listen() as listener:
        try:
            while True:
                for ticket in mine:
                    current = None if ticket.id in results else ctx.store.tickets.get(ticket.id)
                    if current is not None and current.result is not None:
                        results[ticket.id] = current.result
                        report(current.result)
                if len(results) == len(mine):
                    return [results[ticket.id] for ticket in mine]
                if ctx.stopping.is_set():
                    raise Interrupted
                if worker is None or (worker.done() and worker.result() is None):
                    worker = _take_the_queue(ctx)
                listener.wait(0.2)  # A holder that is killed rings no bell.
        except (KeyboardInterrupt, Interrupted):
            ctx.stopping.set()
            for ticket in tickets.waiting(ctx):
                if ticket.id in {each.id for each in mine} - {each.id for each in earlier}:
                    tickets.close(ctx, ticket, tickets.withdrawn(ticket, "it was interrupted"))
            raise


def _take_the_queue(ctx: Context) -> Future[None] | None:
    """On a thread that the process waits for before it ends."""
    with ExitStack() as stack:
        if not stack.enter_context(ctx.folder.lock("queue").hold(wait=False)):
            return None
        pool = ThreadPoolExecutor(1)
        future = pool.submit(_work, ctx, stack.pop_all())
        pool.shutdown(wait=False)
    future.add_done_callback(lambda _: ctx.store.bell.ring())
    return future


def _work(ctx: Context, lock: ExitStack) -> None:
    with lock:
        try:
            work_the_queue(ctx)
        except CoveyError as error:
            for ticket in () if ctx.stopping.is_set() else tickets.waiting(ctx):
                result = Result(
                    branch=ticket.entry.branch,
                    kind="waiting",
                    reason=error.cause,
                    remedy=error.remedy,
                )
                settle(ctx, ticket, result)
