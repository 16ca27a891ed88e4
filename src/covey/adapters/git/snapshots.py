"""Saving what a worktree holds, and putting it back.

A snapshot is a commit of all files as git would add them. Its parents are HEAD, a commit of the
index, and a commit of the exact bytes of the files that a filter or a line-ending rule changed.
"""

import os
import posixpath
import tempfile
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from covey.adapters.git.command import NO_HOOKS, Git, GitError, nul_joined, quoted_lines
from covey.adapters.git.index import SEE_ALL, private_index
from covey.adapters.git.objects import make_commit, regular_files, tree_changes
from covey.core.checkouts.turns import Saved
from covey.core.radar.findings import Paths


class _Trees(NamedTuple):
    files: str
    staged: str
    exact: str


class GitSnapshots:
    def __init__(self, git: Git) -> None:
        self._git = git

    def take(self, path: Path, head: str) -> str:
        return self._commit(head, self._read(path, head))

    def save(self, path: Path, head: str, like: Saved) -> Saved:
        trees = self._read(path, head)
        for known in dict.fromkeys((like, Saved(head))):
            if known.head == head and self._trees(known) == trees:
                return known
        return Saved(head, self._commit(head, trees))

    def apply(self, path: Path, snapshot: str) -> None:
        head, taken_at = self._git("rev-parse", "HEAD", f"{snapshot}^", at=path).lines
        if head != taken_at:
            self._git(*NO_HOOKS, "update-ref", "--no-deref", "HEAD", taken_at, at=path)
        self._git(*NO_HOOKS, "read-tree", "--reset", "-u", snapshot, at=path)
        for _, blob, name in regular_files(self._git, snapshot, f"{snapshot}^3"):
            (path / name).write_bytes(self._git("cat-file", "blob", blob).data)
        self._git(*NO_HOOKS, "read-tree", "--reset", f"{snapshot}^2", at=path)

    def put_back(self, path: Path, now: Saved, then: Saved, keep: Collection[str]) -> None:
        old, new = self._trees(now), self._trees(then)
        changes = tree_changes(self._git, old.exact, new.exact)
        links = [name for name, c in changes.items() if "160000" in (c.old[:6], c.new[:6])]
        kept = Paths(name.rstrip("/") for name in (*keep, *links))
        wanted = {name: bool(c.new) for name, c in changes.items() if not kept.meets(name)}
        # The rules go first: what they ignored at that time is in no snapshot, but was there.
        rules = [name for name in wanted if posixpath.basename(name) == ".gitignore"]
        self._write(path, new, [name for name in rules if wanted[name] and _is_free(path, name)])
        _delete(path, [name for name in rules if not wanted[name]])
        gone = [name for name, stays in wanted.items() if not stays and name not in rules]
        ignored = set(self._ignored(path, gone))
        _delete(path, [name for name in gone if name not in ignored])
        self._write(path, new, [name for name in wanted if wanted[name] and _is_free(path, name)])
        self._git(*NO_HOOKS, "read-tree", "--reset", new.staged, at=path)
        self._git(
            *NO_HOOKS, "update-ref", "-m", "covey: rewind", "HEAD", then.head, now.head, at=path
        )

    def _ignored(self, path: Path, names: list[str]) -> list[str]:
        # With ./ in front, no name is taken for pathspec magic.
        asked = nul_joined(f"./{name}" for name in names)
        check = ("check-ignore", "--no-index", "-z", "--stdin")
        return [name[2:] for name in self._git(*check, at=path, stdin=asked, ok=(0, 1)).fields]

    def _write(self, path: Path, trees: _Trees, names: list[str]) -> None:
        if not names:
            return
        with tempfile.TemporaryDirectory(prefix="covey-") as folder:
            env = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
            self._git(*SEE_ALL, "read-tree", trees.files, at=path, env=env)
            write = (*SEE_ALL, "checkout-index", "-f", "-z", "--stdin")
            self._git(*write, at=path, env=env, stdin=nul_joined(names))
        for _, blob, name in regular_files(self._git, trees.files, trees.exact):
            if name in names:
                (path / name).write_bytes(self._git("cat-file", "blob", blob).data)

    def _read(self, path: Path, head: str) -> _Trees:
        """Git fails if a running worker deletes a file between its listing and its reading."""
        for _ in range(9):
            with suppress(GitError):
                return self._read_once(path, head)
        return self._read_once(path, head)

    def _read_once(self, path: Path, head: str) -> _Trees:
        with private_index(self._git, path) as (env, _):
            # During a conflict the index is no tree.
            staged = self._git(*SEE_ALL, "write-tree", at=path, env=env, ok=(0, 128)).text
            # Status 1: something cannot be added, such as a nested repository with no commit.
            add = ("add", "-A", "--sparse", "--ignore-errors", "--no-warn-embedded-repo")
            self._git(*SEE_ALL, *add, at=path, env=env, ok=(0, 1))
            files = self._git(*SEE_ALL, "write-tree", at=path, env=env).text
            exact = self._exact_tree(path, head, files, env)
        return _Trees(files, staged or f"{head}^{{tree}}", exact)

    def _trees(self, saved: Saved) -> _Trees:
        of = saved.snapshot
        commits = (of, f"{of}^2", f"{of}^3") if of else (saved.head,) * 3
        return _Trees(*self._git("rev-parse", *(f"{each}^{{tree}}" for each in commits)).lines)

    def _commit(self, head: str, trees: _Trees) -> str:
        index = make_commit(self._git, trees.staged, "Covey snapshot: the index", [head])
        exact = make_commit(self._git, trees.exact, "Covey snapshot: exact bytes", [])
        return make_commit(self._git, trees.files, "Covey snapshot", [head, index, exact])

    def _exact_tree(self, path: Path, head: str, files: str, env: dict[str, str]) -> str:
        changed = [
            (mode, blob, name)
            for mode, blob, name in regular_files(self._git, head, files)
            if (path / name).is_file()
        ]
        if not changed:
            return files
        paths = quoted_lines(name for _, _, name in changed)
        hashing = ("hash-object", "-w", "--no-filters", "--stdin-paths")
        blobs = self._git(*hashing, at=path, stdin=paths).lines
        altered = [
            f"{mode} {exact}\t{name}"
            for (mode, blob, name), exact in zip(changed, blobs, strict=True)
            if exact != blob
        ]
        if not altered:
            return files
        update = (*SEE_ALL, "update-index", "-z", "--index-info")
        self._git(*update, at=path, env=env, stdin=nul_joined(altered))
        return self._git(*SEE_ALL, "write-tree", at=path, env=env).text


def _is_free(path: Path, name: str) -> bool:
    """Whether the file can be written without putting it in the place of something else."""
    file = path / name
    if file.is_dir() and not file.is_symlink():
        return not any(each.is_symlink() or not each.is_dir() for each in file.rglob("*"))
    parents = (path / parent for parent in Path(name).parents[:-1])
    return not any(parent.is_symlink() or parent.is_file() for parent in parents)


def _delete(path: Path, names: list[str]) -> None:
    for name in names:
        (path / name).unlink(missing_ok=True)
        with suppress(OSError):
            for parent in Path(name).parents[:-1]:
                (path / parent).rmdir()
