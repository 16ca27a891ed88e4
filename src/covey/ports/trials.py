"""Trial merges. Their commits live apart from the repository, and only as long as they do."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from covey.core.driving.claims import Spot
from covey.core.radar.findings import Change, Clash


class Look(NamedTuple):
    commit: str
    """Of all its files. The same for as long as they and HEAD are."""
    head: str
    left_out: tuple[str, ...] = ()
    """Uncommitted files that are too large, or too many."""


class Trial(NamedTuple):
    tree: str
    clashes: tuple[Clash, ...]


class Trials(Protocol):
    def look(self, path: Path, *, filters: bool) -> Look | None:
        """None while it is between two states: in a rebase, or with conflicts to resolve.

        It takes none of the worktree's locks. Different worktrees can be looked at side by side.
        Without `filters` it runs none of the clean filters, whose scripts may lie in the worktree.
        """

    def forget(self, path: Path) -> None: ...

    def size(self) -> int:
        """The bytes that their objects take on the disk."""

    def commit(self, tree: str, parents: Sequence[str]) -> str: ...

    def independent(self, commits: Sequence[str]) -> list[str]:
        """Those that no other one of them contains."""

    def merge(self, ours: str, theirs: str) -> Trial: ...

    def changes(self, old: str, new: str) -> dict[str, Change]: ...

    def spots(self, change: Change) -> list[Spot]:
        """By the line numbers of the old file."""
