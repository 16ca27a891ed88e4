"""Covey's own work in a worktree, done in the sandbox once an agent has been confined there.

Git runs what a worktree holds: hooks in a tracked folder, a filter's script, whatever the config of
a nested repository names. Inside, it also finds the worker's own index and unfinished merge.
"""

import os
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from covey.adapters.git.command import admin_dir
from covey.ports.repository import Edits, Work

if TYPE_CHECKING:
    from covey.adapters.sandbox.enclosures import Enclosures
    from covey.core.checkouts.turns import Saved
    from covey.ports.trials import Trials

MARKER = "covey/sandbox"
"""In a worktree's real admin folder, so that it follows it into the trash and back."""


def marked_key(checkout: Path) -> str | None:
    with suppress(OSError):
        return os.readlink(admin_dir(checkout) / MARKER)
    return None


class ConfinedWork:
    def __init__(self, outside: Work, enclosures: Callable[[], "Enclosures"]) -> None:
        self._outside, self._enclosures = outside, enclosures

    def edits(self, path: Path) -> Edits:
        return Edits(*map(tuple, self._do("edits", path)))

    def hide(self, path: Path, name: str) -> bool:
        return bool(self._do("hide", path, name))

    def position(self, path: Path) -> tuple[str, str | None]:
        real = self._outside.position(path)
        record = self._enclosures().record_at(path) if marked_key(path) else None
        if record is None or real[1] != record.branch:  # A person has taken it elsewhere.
            return real
        head, branch = self._do("position", path)
        return head, branch

    def snapshot(self, path: Path) -> str:
        return str(self._do("snapshot", path))

    def apply(self, path: Path, snapshot: str) -> None:
        self._do("apply", path, snapshot)

    def unfinished(self, path: Path) -> str | None:
        return cast(str | None, self._do("unfinished", path))

    def save(self, path: Path, like: "Saved") -> "Saved":
        from covey.core.checkouts.turns import Saved

        saved = self._do("save", path, like)
        return saved if isinstance(saved, Saved) else Saved(*saved)

    def put_back(self, path: Path, now: "Saved", then: "Saved", keep: Collection[str]) -> None:
        self._do("put_back", path, now, then, keep)

    def trials(self, folder: Path, rules_from: Path | None) -> "Trials":
        """They run no hook and enter no nested repository."""
        return self._outside.trials(folder, rules_from)

    def commit_all(self, path: Path, message: str) -> None:
        self._do("commit_all", path, message)

    def rebase(self, path: Path, onto: str) -> str | None:
        return cast(str | None, self._do("rebase", path, onto))

    def abort_rebase(self, path: Path) -> None:
        self._do("abort_rebase", path)

    def move_to(self, path: Path, commit: str) -> None:
        self._do("move_to", path, commit)

    def start_merge(self, path: Path, commit: str, message: str) -> list[str]:
        return list(self._do("start_merge", path, commit, message))

    def _do(self, method: str, path: Path, *args: object) -> Any:
        if marked_key(path) and (record := self._enclosures().record_at(path)):
            return self._enclosures().work(record, path, method, args)
        return getattr(self._outside, method)(path, *args)
