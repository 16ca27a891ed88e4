"""Keeping a worker from committing on another branch, or pushing the base, by mistake."""

from collections.abc import Mapping
from pathlib import Path
from typing import Protocol


class Guard(Protocol):
    def variables(
        self, worktree: Path, branch: str, base: str, env: Mapping[str, str]
    ) -> dict[str, str]:
        """What to add to `env` so that git is guarded in this worktree, and in no other place."""
