"""All in a repository's git set-up that can run a program or redirect a push."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from covey.core.safety.tamper import Wire


class Wiring(Protocol):
    def read(
        self, worktrees: Collection[str], in_use: Collection[str], pushed: str | None
    ) -> "list[Wire]":
        """Runs nothing of what it finds.

        It has the links of `worktrees` that lead astray, and the hooks inside those `in_use`.
        `pushed` is the branch whose remote Covey pushes to.
        """
