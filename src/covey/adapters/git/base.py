"""Merging without a checkout, and moving the base without harm to the one that has it out."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path, PurePosixPath

from covey.adapters.git.command import Git, GitError, admin_dir
from covey.core.errors import InTheWay, Unsettled
from covey.core.text import listed
from covey.ports.repository import Checkout, Merged, Work, Worktrees

_PATIENCE_SECONDS = 5
_UNFINISHED = {"MERGE_HEAD": "merge", "CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"}


class GitBase:
    def __init__(self, git: Git, worktrees: Worktrees, work: Work) -> None:
        self._git, self._worktrees, self._work = git, worktrees, work

    def merge(self, ours: str, theirs: str, *, rules_from: Path | None = None) -> Merged:
        args = ("merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs)
        answer = self._git(*args, at=rules_from, ok=(0, 1))
        if not answer.fields:  # Status 1 also means a bad revision.
            raise GitError(args, answer.errors)
        tree, *conflicts = answer.fields
        # Some conflicts, such as a folder renamed two ways, belong to no one file.
        return Merged(tree, tuple(conflicts) or (("a renamed folder",) if answer.status else ()))

    def commit(
        self,
        tree: str,
        parents: Sequence[str],
        message: str,
        author: Mapping[str, str] | None = None,
    ) -> str:
        links = (word for parent in parents for word in ("-p", parent))
        sign = ("-S",) if self._signs else ()
        return self._git(
            "commit-tree", *sign, *links, tree, stdin=message, env=author, attended=True
        ).text

    def advance(self, branch: str, old: str, new: str, why: str) -> bool:
        checkout = self._checkout_of(branch)
        if checkout is not None:
            _refuse_if_busy(checkout)
        at = checkout.path if checkout else None
        with self._prepared(branch, old, new, why, at) as locked:
            if locked and at is not None and self._work.position(at)[1] == branch:
                self._refuse_if_edited(at, old, new)
                self._switch_files(at, old, new)
        if locked and self._tip(branch) == old:
            self.resume(branch, old, new)
        return locked

    def resume(self, branch: str, old: str, new: str) -> None:
        checkout = self._checkout_of(branch)
        if checkout is None or checkout.rebasing or not (changes := self._changes(old, new)):
            return
        lock = admin_dir(checkout.path) / "index.lock"
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while lock.exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        if lock.exists():
            raise Unsettled(
                f"a landing on {branch} was interrupted, and git still holds {lock}",
                "wait for that git to end, or delete the file if none runs",
            )
        behind = self._git("diff-index", "--cached", "--name-only", "-z", new, at=checkout.path)
        if changes.keys().isdisjoint(behind.fields):
            try:
                self._git("update-ref", "-m", "covey: land", f"refs/heads/{branch}", new, old)
            except GitError as error:
                raise Unsettled(f"cannot finish a landing on {branch}: {error.cause}") from None

    @cached_property
    def _signs(self) -> bool:
        """commit-tree does not read this setting by itself."""
        return self._git("config", "--bool", "commit.gpgSign", ok=(0, 1)).text == "true"

    @contextmanager
    def _prepared(
        self, branch: str, old: str, new: str, why: str, at: Path | None
    ) -> Iterator[bool]:
        """Hold git's locks on the branch and HEAD, and commit the move unless the body raises.

        git aborts when its input ends, so the locks also go if this process is killed.
        """
        with self._git.spawn("update-ref", "-m", why, "--stdin", at=at) as process:
            assert process.stdin and process.stdout and process.stderr
            process.stdin.write(
                f"start\nupdate refs/heads/{branch} {new} {old}\nprepare\n".encode()
            )
            process.stdin.flush()
            if [process.stdout.readline() for _ in range(2)][1] == b"prepare: ok\n":
                yield True
                process.communicate(b"commit\n")
                return
            said = process.communicate()[1].decode(errors="replace").strip()
        if self._tip(branch) == old:
            raise InTheWay(
                f"git would not move {branch}: {said}", "land again when that is settled"
            )
        yield False

    def _refuse_if_edited(self, at: Path, old: str, new: str) -> None:
        changes = self._changes(old, new)
        blocked = {path for path in self._work.edits(at).changed if path in changes}
        # read-tree would overwrite an ignored file without a word.
        for path in (path for path, status in changes.items() if status == "A"):
            for parent in map(str, PurePosixPath(path).parents[:-1]):
                if parent not in changes and _is_file(at / parent):
                    blocked.add(parent)
            if _is_file(at / path):
                blocked.add(path)
            elif (at / path).is_dir():
                others = ("--literal-pathspecs", "ls-files", "-z", "--others", "--", path)
                blocked.update(self._git(*others, at=at).fields)
        if blocked:
            error = InTheWay(
                f"{at} has uncommitted changes to {listed(sorted(blocked))}",
                "commit them or move them away, then land again",
            )
            error.paths = tuple(blocked)
            raise error

    def _switch_files(self, at: Path, old: str, new: str) -> None:
        try:
            self._git("update-index", "-q", "--ignore-submodules", "--refresh", at=at, ok=(0, 1))
            self._git("read-tree", "-m", "-u", "--no-recurse-submodules", old, new, at=at)
        except GitError as error:
            self._put_back(at, old, new)
            raise InTheWay(
                f"cannot update {at}: {error.cause}", "settle that, then land again"
            ) from None

    def _put_back(self, at: Path, old: str, new: str) -> None:
        """After read-tree failed half way. A file that is neither side's stays as it is."""
        for path, status in self._changes(old, new).items():
            file = at / path
            if file.is_file() and not file.is_symlink():
                held = self._git("hash-object", "--", path, at=at, ok=(0, 128)).text
                if held == self._git("rev-parse", f"{new}:{path}", ok=(0, 128)).text:
                    file.unlink()
            if status != "A" and not os.path.lexists(file):
                self._git("checkout-index", "-q", "--", path, at=at, ok=(0, 1, 128))

    def _changes(self, old: str, new: str) -> dict[str, str]:
        fields = self._git(
            "diff-tree", "-r", "-z", "--no-renames", "--name-status", old, new
        ).fields
        return dict(zip(fields[1::2], fields[::2], strict=True))

    def _checkout_of(self, branch: str) -> Checkout | None:
        holders = (each for each in self._worktrees.all() if each.branch == branch)
        return next((each for each in holders if self._worktrees.is_sound(each.path)), None)

    def _tip(self, branch: str) -> str:
        return self._git("rev-parse", "-q", "--verify", f"refs/heads/{branch}", ok=(0, 1)).text


def _refuse_if_busy(checkout: Checkout) -> None:
    admin = admin_dir(checkout.path)
    doing = [name for file, name in _UNFINISHED.items() if (admin / file).exists()]
    for operation in ["rebase"] if checkout.rebasing else doing:
        raise InTheWay(
            f"a {operation} of {checkout.branch} is under way in {checkout.path}",
            "finish or abort it, then land again",
        )


def _is_file(path: Path) -> bool:
    """A link counts, wherever it points."""
    return os.path.islink(path) or os.path.isfile(path)
