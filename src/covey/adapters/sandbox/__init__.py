"""The sandbox of this machine. Every command builds it, so its parts are imported on first use."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from covey.adapters.git.command import Git
from covey.adapters.git.worktrees import delete_tree
from covey.adapters.sandbox.work import ConfinedWork, marked_key
from covey.core.job import Command
from covey.ports.repository import Place, Work
from covey.ports.sandbox import Mount
from covey.store.folder import StateFolder

if TYPE_CHECKING:
    from covey.adapters.sandbox.enclosures import Enclosures
    from covey.adapters.sandbox.jail import Jail
    from covey.core.config.sandbox import Sandbox as Policy


class LocalSandbox:
    def __init__(
        self,
        git: Git,
        place: Place,
        folder: StateFolder,
        env: Mapping[str, str],
        notify: Callable[[str], None],
    ) -> None:
        self._git, self._place, self._folder, self._env = git, place, folder, env
        self._root = folder.path / "sandboxes"
        self._notify = notify

    def enclose(
        self, key: str, worktree: Path, branch: str, policy: "Policy", variables: Collection[str]
    ) -> None:
        self._jail.check(policy)
        self._enclosures.enclose(key, worktree, branch, policy, variables)

    def enclosed(self) -> list[str]:
        return [record.parent.name for record in self._root.glob("*/record")]

    def encloses(self, checkout: Path) -> bool:
        return marked_key(checkout) in self.enclosed()

    def mounts(self, checkout: Path) -> list[Mount]:
        return self._enclosures.mounts(checkout)

    def confine(
        self, command: Command, policy: "Policy", mounts: Sequence[Mount], programs: Sequence[str]
    ) -> Command:
        return self._jail.confine(command, policy, mounts, programs)

    def exchange(self, keys: Collection[str], *, ended: bool = False) -> None:
        if keys:
            self._enclosures.exchange(keys, ended=ended)

    def release(self, key: str) -> None:
        self._enclosures.release(key)

    def sweep(self, wanted: Callable[[], Collection[str]]) -> None:
        # Listed first, so that one which is being made is either not seen or already wanted.
        if present := set(os.listdir(self._root) if self._root.is_dir() else ()):
            for key in present.difference(wanted()):
                delete_tree(self._root / key)

    def disarm(self, checkout: Path, commit: str) -> None:
        from covey.adapters.sandbox.nested import disarm

        disarm(self._git, checkout, commit)

    def around(self, work: Work) -> Work:
        """`work`, done in the sandbox wherever a worktree is enclosed."""
        return ConfinedWork(work, lambda: self._enclosures)

    @cached_property
    def _jail(self) -> "Jail":
        from covey.adapters.sandbox.jail import Jail

        return Jail(self._git, self._place, self._folder, self._env)

    @cached_property
    def _enclosures(self) -> "Enclosures":
        from covey.adapters.sandbox.enclosures import Enclosures

        return Enclosures(
            self._git, self._place, self._folder, self._root, self._jail, self._notify
        )
