"""Checkouts made ahead, and claimed so that they cannot be told from a fresh one."""

import os
import threading
import time
from pathlib import Path

from covey.adapters.git.command import NO_HOOKS, Git, admin_dir
from covey.adapters.git.worktrees import GitWorktrees
from covey.core.verdict import digest
from covey.ports.repository import Place

_SHAPING = r"^(filter\.|lfs\.|index\.|core\.(autocrlf|eol|symlinks|filemode|sparse|attributesfile))"
_RACY_SECONDS = 1.1
_CLOCK_TICK_SECONDS = 0.02
_FOLDERS = "covey-folders"
_LOOKING = threading.Lock()
"""Threads that make thousands of short calls at once only slow each other down."""


class GitSpares:
    def __init__(self, git: Git, place: Place, worktrees: GitWorktrees) -> None:
        self._git, self._place, self._worktrees = git, place, worktrees

    def fingerprint(self) -> str:
        settings = self._git("config", "-z", "--get-regexp", _SHAPING, ok=(0, 1)).text
        files = (
            self._place.common_dir / "info" / name for name in ("attributes", "sparse-checkout")
        )
        return digest(settings, *(os.fsdecode(f.read_bytes()) if f.exists() else "" for f in files))

    def size(self, commit: str) -> tuple[int, int]:
        entries = self._git("ls-tree", "-r", "-l", "-z", "--full-tree", commit).fields
        sizes = (entry.partition("\t")[0].split()[3] for entry in entries)
        return len(entries), sum(-(-int(size) // 4096) * 4096 for size in sizes if size != "-")

    def make(self, path: Path, commit: str) -> None:
        self._worktrees.register(
            "--detach", "--lock", "--reason", "a spare of Covey's", path, commit
        )
        self._git(*NO_HOOKS, "reset", "-q", "--hard", "--no-recurse-submodules", at=path)
        time.sleep(_CLOCK_TICK_SECONDS)
        _note_folders(path)

    def settle(self, paths: list[Path]) -> None:
        # git reads every file again that is as new as the index, until the index is newer.
        time.sleep(_RACY_SECONDS if paths else 0)
        for path in paths:
            self._git("update-index", "-q", "--force-write-index", "--refresh", at=path, ok=(0, 1))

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
        path.parent.mkdir(parents=True, exist_ok=True)
        untouched = _has_no_new_file(spare)
        self._worktrees.move(spare, path, rename_admin=True)
        admin = admin_dir(path)
        if head != made_at and self._attributes_differ(made_at, head):
            (
                admin / "index"
            ).unlink()  # Files that did not change may still be written differently.
            for name in self._git("ls-tree", "-r", "-z", "--name-only", made_at).fields:
                if not (path / name).is_dir() or (path / name).is_symlink():
                    (path / name).unlink(missing_ok=True)
        target = ("--no-track", "-c", branch, head) if new else ("--ignore-other-worktrees", branch)
        # Forced and cleaned, in case a tool that walks the whole project has written into it.
        self._git(*NO_HOOKS, "switch", "-q", "-f", "--no-recurse-submodules", *target, at=path)
        if not untouched:
            self._git("clean", "-q", "-ffdx", at=path)
        for name in (_FOLDERS, "locked", "ORIG_HEAD", "logs/HEAD"):
            (admin / name).unlink(missing_ok=True)
        self._worktrees.finish(path, head, hook=hook)

    def _attributes_differ(self, one: str, other: str) -> bool:
        files = (":(glob)**/.gitattributes",)
        return bool(self._git("diff-tree", "-r", "--name-only", one, other, "--", *files).text)


def _note_folders(spare: Path) -> None:
    names = (os.path.relpath(folder, spare) for folder, _, _ in os.walk(spare))
    (admin_dir(spare) / _FOLDERS).write_bytes(b"\0".join(map(os.fsencode, names)))


def _has_no_new_file(spare: Path) -> bool:
    """By its folders' change times, which takes a tenth as long as `git clean` reading them."""
    record, root = admin_dir(spare) / _FOLDERS, os.open(spare, os.O_RDONLY)
    try:
        noted, names = record.stat().st_ctime_ns, record.read_bytes().split(b"\0")
        with _LOOKING:
            return all(os.lstat(name, dir_fd=root).st_ctime_ns < noted for name in names)
    except OSError:
        return False
    finally:
        os.close(root)
