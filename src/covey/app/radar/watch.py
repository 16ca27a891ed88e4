"""The radar, as the broker runs it."""

from collections.abc import Callable

from covey.app.context import Context


class Radar:
    def __init__(self, ctx: Context, on_edit: Callable[[str], None]) -> None:
        """`on_edit` is told the name of a task whose files have changed."""
        self._ctx = ctx

    def stir(self, name: str) -> None:
        """This task's worker has acted. Returns at once."""

    def run(self) -> None:
        """On a thread of its own, until `ctx.stopping` is set."""
