"""What only the queue needs of git: trial commits, squashes and remotes."""

from collections.abc import Mapping, Sequence
from typing import Protocol


class Lander(Protocol):
    def trial_commit(self, tree: str, parents: Sequence[str]) -> str:
        """Unsigned, and never part of the base."""

    def with_files(self, tree: str, files: Mapping[str, bytes]) -> str:
        """The tree with other contents for these files, which it has."""

    def squash(self, tree: str, onto: str, branch: str, head: str, since: str) -> str:
        """One commit for the branch's work after `since`, by its author. It names `head`."""

    def squashed_heads(self, base: str, head: str) -> list[str]:
        """The heads that were squashed into `base` since `head` left it."""

    def remote_of(self, branch: str) -> str:
        """The one that it tracks, else origin, else the only one."""

    def fetch(self, remote: str, branch: str) -> str:
        """Returns its head there."""

    def push(self, remote: str, branch: str, old: str, new: str) -> bool:
        """Through the user's hooks. False if the branch has left `old`; InTheWay if refused."""
