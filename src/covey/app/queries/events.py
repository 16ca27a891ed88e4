"""The event log."""

from collections.abc import Iterator

from covey.app.context import Context
from covey.core.event import Event


def events(ctx: Context, *, after: int, task: str | None, follow: bool) -> Iterator[list[Event]]:
    """In batches, oldest first."""
    with ctx.store.bell.listen() as listener:
        while True:
            if batch := ctx.store.events(after, task):
                after = batch[-1].seq
                yield batch
            elif follow:
                listener.wait()
            else:
                return
