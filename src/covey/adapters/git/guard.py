"""The branch guard."""

from collections.abc import Mapping
from pathlib import Path

from covey.adapters.git.command import Git


class GitGuard:
    def __init__(self, git: Git) -> None:
        self._git = git

    def variables(
        self, worktree: Path, branch: str, base: str, env: Mapping[str, str]
    ) -> dict[str, str]:
        return {}
