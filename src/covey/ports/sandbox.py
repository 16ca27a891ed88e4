"""Confining a program to its own checkout.

An *enclosed* worktree has a private git folder, which is all of git that a program in the sandbox
can write. `exchange` carries its branch to the real repository, and the real refs to it.
"""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from covey.core.job import Command

if TYPE_CHECKING:
    from covey.core.config.sandbox import Sandbox as Policy


class Mount(NamedTuple):
    """What a program may do at a path and below it. The deepest one counts."""

    path: Path
    access: Literal["read", "write", "connect", "scratch", "hide", "objects", "ref"]
    """With connect it can use a socket, and not replace it. Scratch is empty, and gone afterwards.

    The last two are git's, on a system where nothing can be mounted.
    """
    source: Path | None = None
    """What shows there, if not the path itself."""


class Sandbox(Protocol):
    def enclose(
        self, key: str, worktree: Path, branch: str, policy: "Policy", variables: Collection[str]
    ) -> None:
        """From now on Covey's own git runs there in the sandbox too, with these variables."""

    def enclosed(self) -> list[str]:
        """Their keys."""

    def encloses(self, checkout: Path) -> bool: ...

    def mounts(self, checkout: Path) -> list[Mount]:
        """What work in it needs. Git can only read there, unless it is enclosed."""

    def confine(
        self, command: Command, policy: "Policy", mounts: Sequence[Mount], programs: Sequence[str]
    ) -> Command:
        """The command in the sandbox, where `programs` can run. Fails if that is not possible."""

    def exchange(self, keys: Collection[str], *, ended: bool = False) -> None:
        """With `ended` nothing runs inside, and stashes and other branches are saved as well."""

    def release(self, key: str) -> None:
        """Give the worktree back to the real git folder."""

    def sweep(self, wanted: Callable[[], Collection[str]]) -> None:
        """Delete the private git folders of all other keys."""

    def disarm(self, checkout: Path, commit: str) -> None:
        """Delete the repositories that a program put where `commit` has its submodules."""
