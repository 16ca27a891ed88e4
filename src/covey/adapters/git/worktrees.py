"""Checkouts, from their making to the trash.

git's list of worktrees is not safe against parallel changes, so each change to it holds one lock.
Writing the files, which takes the time, happens outside that lock.
"""

import os
import shutil
from collections.abc import Collection, Sequence
from pathlib import Path

from covey.adapters.git.command import NO_HOOKS, Git, GitError, admin_dir
from covey.core.checkouts.blocks import block_lines, with_block
from covey.core.errors import CheckoutFailed
from covey.core.names import first_free
from covey.core.text import printable
from covey.ports.repository import Checkout, Place
from covey.store.locks import Lock


class GitWorktrees:
    def __init__(self, git: Git, place: Place, lock: Lock) -> None:
        self._git, self._place, self._lock = git, place, lock

    def all(self) -> list[Checkout]:
        with self._lock.hold():
            listing = self._git("worktree", "list", "--porcelain", "-z").text
        checkouts = []
        for index, entry in enumerate(listing.split("\0\0")[:-1]):
            facts = dict(field.partition(" ")[::2] for field in entry.split("\0"))
            if "bare" in facts:
                continue
            path = Path(facts["worktree"]) if index or not self._place.main else self._place.main
            branch = facts.get("branch")
            rebased = None if branch else self._rebased_branch(path)
            name = (branch or rebased or "").removeprefix("refs/heads/")
            checkouts.append(Checkout(path, name or None, rebasing=rebased is not None))
        return checkouts

    def is_sound(self, path: Path) -> bool:
        try:
            admin = admin_dir(path)
            if admin == self._place.common_dir:
                return True
            back = admin / os.fsdecode((admin / "gitdir").read_bytes()).rstrip("\n")
            return admin.parent.parent == self._place.common_dir and back.samefile(path / ".git")
        except OSError:
            return False

    def create(self, path: Path, branch: str, *, start: str | None, hook: bool = True) -> None:
        # Forced, because a trashed worktree may still be listed as rebasing this branch.
        target = ("--no-track", "-b", branch, path, start) if start else ("-f", path, branch)
        self.register(*target)
        self._git("reset", "-q", "--hard", "--no-recurse-submodules", at=path)
        self.finish(path, start or self._git("rev-parse", "HEAD", at=path).text, hook=hook)

    def reset(self, path: Path, commit: str, keep: Collection[str]) -> None:
        if not self.is_sound(path):
            self.discard(path)
            self.register("-f", "--detach", path, commit)
        # The caller owns this checkout, so a lock file can only be a dead git's.
        (admin_dir(path) / "index.lock").unlink(missing_ok=True)
        if (admin_dir(path) / "info" / "sparse-checkout").exists():
            self._git(*NO_HOOKS, "sparse-checkout", "disable", at=path)
        try:
            self._make_exact(path, commit, keep)
        except GitError as error:
            raise CheckoutFailed(printable(error.cause), error.remedy) from None

    def _make_exact(self, path: Path, commit: str, keep: Collection[str]) -> None:
        checkout = ("checkout", "-q", "-f", "--no-recurse-submodules", "--detach", commit)
        self._git(*NO_HOOKS, *checkout, at=path)
        spared = [word for each in keep for word in ("-e", each)]
        self._git("clean", "-q", "-ffdx", *spared, at=path)
        if (path / ".gitmodules").exists():
            self._update_submodules(path, "--force")
            self._git("submodule", "-q", "foreach", "--recursive", "git clean -qffdx", at=path)

    def altered(self, path: Path, commit: str) -> list[str]:
        diff = ("diff", "--name-only", "-z", "--ignore-submodules=untracked", commit, "--")
        return self._git(*NO_HOOKS, *diff, at=path).fields

    def untracked(self, path: Path) -> list[str]:
        return self._git("ls-files", "-z", "--others", "--directory", at=path).fields

    def discard(self, path: Path) -> None:
        delete_tree(path)
        with self._lock.hold():
            for admin in self._admin_dirs_of(path):
                delete_tree(admin)

    def to_trash(self, path: Path, trash: Path) -> None:
        trash.parent.mkdir(parents=True, exist_ok=True)
        if self.is_sound(path) and not trash.exists():
            self._git(*NO_HOOKS, "update-ref", "--no-deref", "HEAD", "HEAD", at=path, ok=(0, 128))
            # Locked, so that no `git worktree prune` takes its index while it moves.
            (admin_dir(path) / "locked").write_text("in Covey's trash; see `covey restore`\n")
        self.move(path, trash)

    def from_trash(self, trash: Path, path: Path, branch: str | None) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self.move(trash, path)
        if branch is not None:
            self._git(*NO_HOOKS, "symbolic-ref", "HEAD", f"refs/heads/{branch}", at=path)
        (admin_dir(path) / "locked").unlink(missing_ok=True)

    def exclude(self, patterns: Sequence[str], drop: Collection[str] = ()) -> None:
        file = self._place.common_dir / "info" / "exclude"
        with self._lock.hold():
            before = os.fsdecode(file.read_bytes()) if file.exists() else ""
            lines = dict.fromkeys([*block_lines(before), *patterns])
            after = with_block(before, [each for each in lines if each not in drop])
            if after != before:
                file.parent.mkdir(exist_ok=True)
                file.write_bytes(os.fsencode(after))

    def finish(self, path: Path, head: str, *, hook: bool) -> None:
        """What a plain `git worktree add` does once the files are there, and the submodules."""
        if (path / ".gitmodules").exists():
            self._update_submodules(path)
        if hook:
            run = ("hook", "run", "--ignore-missing", "post-checkout")
            self._git(*run, "--", "0" * len(head), head, "1", at=path)

    def _update_submodules(self, path: Path, *options: str) -> None:
        # `init` writes the config that all worktrees share, and git does not wait for its lock.
        with self._lock.hold():
            self._git("submodule", "-q", "init", at=path)
        update = ("submodule", "-q", "update", "--init", "--recursive", "--checkout", *options)
        self._git(*update, at=path, attended=True)

    def register(self, *args: str | Path) -> None:
        with self._lock.hold():
            self._git("worktree", "add", "-q", "--no-checkout", *args)

    def move(self, source: Path, target: Path, *, rename_admin: bool = False) -> None:
        """`git worktree move` refuses submodules, and its `repair` visits every other worktree."""
        with self._lock.hold():
            if source.exists() and not target.exists():
                _link(source, admin_dir(source))
                shutil.move(source, target)
            if target.exists():
                admin = admin_dir(target)
                _link(target, admin)
                if rename_admin:
                    name = first_free(target.name, lambda name: admin.with_name(name).exists())
                    _link(target, admin.rename(admin.with_name(name)))

    def relink(self, path: Path) -> None:
        if (path / ".git").is_file() and not self.is_sound(path):
            before = admin_dir(path)
            admin = self._place.common_dir / "worktrees" / before.name
            if admin.is_dir() and (before == admin or not before.exists()):
                with self._lock.hold():
                    _link(path, admin)

    def _admin_dirs_of(self, path: Path) -> list[Path]:
        link = (path / ".git").resolve()
        return [
            file.parent
            for file in self._place.common_dir.glob("worktrees/*/gitdir")
            if Path(os.path.normpath(file.parent / os.fsdecode(file.read_bytes()).strip())) == link
        ]

    def _rebased_branch(self, path: Path) -> str | None:
        if self.is_sound(path):
            for file in admin_dir(path).glob("rebase-*/head-name"):
                name = os.fsdecode(file.read_bytes()).strip()
                return name if name.startswith("refs/heads/") else None
        return None


def _link(checkout: Path, admin: Path) -> None:
    (checkout / ".git").write_bytes(b"gitdir: " + os.fsencode(admin) + b"\n")
    (admin / "gitdir").write_bytes(os.fsencode(checkout / ".git") + b"\n")


def delete_tree(path: Path) -> None:
    """Also where a tool made its folders read-only, as Go does with its module cache."""
    shutil.rmtree(path, ignore_errors=True)
    if path.exists():
        for folder, _, _ in os.walk(path):
            os.chmod(folder, 0o700)
        shutil.rmtree(path)
