"""Checkouts made ahead of need."""

from pathlib import Path
from typing import Protocol


class Spares(Protocol):
    def fingerprint(self) -> str:
        """Changes with any setting that shapes the files of a checkout."""

    def size(self, commit: str) -> tuple[int, int]:
        """The files and the bytes on disk of one checkout."""

    def make(self, path: Path, commit: str) -> None:
        """No hook runs until it is claimed."""

    def settle(self, paths: list[Path]) -> None:
        """Do now the work that git would otherwise do at the first look into each."""

    def claim(
        self,
        spare: Path,
        made_at: str,
        path: Path,
        branch: str,
        head: str,
        *,
        new: bool,
        hook: bool,
    ) -> None:
        """Leave at `path` what `Worktrees.create` would have. With `new`, make the branch."""
