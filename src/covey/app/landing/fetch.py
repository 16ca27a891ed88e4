"""Starting new work from what the remote has."""

from covey.app.context import Context
from covey.core.errors import CoveyError


def fetch_base(ctx: Context) -> str | None:
    """Its head on the remote that landing goes to; None if landing is local."""
    if ctx.remote is None:
        return None
    # Two fetches at once fight over the lock of the ref that they both move.
    with ctx.folder.lock("fetch").hold():
        return ctx.lander.fetch(ctx.remote, ctx.base)


def freshen_base(ctx: Context) -> None:
    """Work can start offline, from the base as it was last fetched."""
    if ctx.remote is not None:
        try:
            fetch_base(ctx)
        except CoveyError as error:
            ctx.notify(f"starting from {ctx.base} as it was last fetched, since {error.cause}")
