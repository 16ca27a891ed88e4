"""Looking at one worktree again and again, for the price of one `git status` if nothing changed."""

import os
import shutil
import time
from collections.abc import Mapping
from pathlib import Path

from covey.adapters.git.command import Git, admin_dir, nul_joined
from covey.adapters.git.index import SEE_ALL, copy_index
from covey.adapters.git.objects import make_commit
from covey.core.radar.findings import MAX_FILE_BYTES, MAX_NEW_FILES
from covey.ports.trials import Look

_STATUS = (
    *("-c", "core.untrackedCache=true", "-c", "status.showUntrackedFiles=all"),
    *("status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"),
    *("--untracked-files=all", "--ignore-submodules=dirty"),
)
_TICK_SECONDS = 1.1
"""A file can change again within this time and keep its time stamp."""

_Stamp = tuple[int, int, int, int]


class Looker:
    def __init__(self, git: Git, path: Path, folder: Path, env: Mapping[str, str]) -> None:
        self._git, self._path, self._env, self.folder = git, path, env, folder
        self._index, self._draft = folder / "index", folder / "draft"
        self._copied: _Stamp | None = None
        self._racy = True
        self._settings: dict[str, str] = {}
        self._seen: object = None
        self._commit = ""
        self._commits: dict[tuple[str, ...], str] = {}

    def look(self, *, filters: bool) -> Look | None:
        admin, began = admin_dir(self._path), time.time()
        if any((admin / name).exists() for name in ("rebase-merge", "rebase-apply")):
            return None
        self._settings = {} if filters else self._without_filters()
        self._follow_index(admin / "index")
        entries = self._run(self._index, *_STATUS).split("\0")[:-1]
        head = next(each.split()[2] for each in entries if each.startswith("# branch.oid "))
        if head == "(initial)" or any(each.startswith("u ") for each in entries):
            return None
        tracked = [each.split(" ", 8) for each in entries if each.startswith("1 ")]
        deleted = [fields[8] for fields in tracked if fields[1][1] == "D"]
        edited = [fields[8] for fields in tracked if fields[1][1] not in ".D"]
        # A name that ends in a slash is a repository of its own.
        new = [each[2:] for each in entries if each.startswith("? ") and not each.endswith("/")]
        taken, left_out = self._within_limits(edited, new)
        merging = admin / "MERGE_HEAD"
        parents = [head, *(merging.read_text().split() if merging.exists() else ())]

        seen = (parents, tracked, taken, left_out)
        if seen != self._seen:
            dirty = tracked or taken or len(parents) > 1
            self._commit = self._record(parents, taken, deleted) if dirty else head
            recent = any(stamp[0] / 1e9 > began - _TICK_SECONDS for stamp in taken.values())
            self._seen = None if recent else seen
        return Look(self._commit, head, tuple(left_out))

    def _without_filters(self) -> dict[str, str]:
        """As variables, since a filter's name may hold what `-c` cannot say."""
        query = ("config", "-z", "--name-only", "--get-regexp", r"^filter\.")
        keys = self._git(*query, at=self._path, ok=(0, 1)).fields
        settings = {"GIT_CONFIG_COUNT": str(len(keys))}
        for number, key in enumerate(keys):
            settings |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": ""}
        return settings

    def _follow_index(self, real: Path) -> None:
        if (stamp := _stamp(real)) != self._copied:
            self._index.unlink(missing_ok=True)
            copy_index(self._path, self._index)
            self._copied, self._racy = stamp, True
        # git reads every file that is as new as the index, as all are after a checkout.
        if self._racy and stamp and time.time() - stamp[0] / 1e9 > _TICK_SECONDS:
            refresh = ("update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh")
            self._run(self._index, *refresh)
            self._racy = False

    def _within_limits(
        self, edited: list[str], new: list[str]
    ) -> tuple[dict[str, _Stamp], list[str]]:
        """Of too many new files, those nearest the top count: the rest is a build's, most often."""
        new = sorted(new, key=lambda name: name.count("/"))
        taken, left_out = {}, new[MAX_NEW_FILES:]
        for name in (*edited, *new[:MAX_NEW_FILES]):
            file = self._path / name
            if (stamp := _stamp(file)) is None:
                continue
            if stamp[1] <= MAX_FILE_BYTES and (file.is_symlink() or os.access(file, os.R_OK)):
                taken[name] = stamp
            else:
                left_out.append(name)
        return taken, left_out

    def _record(self, parents: list[str], taken: dict[str, _Stamp], deleted: list[str]) -> str:
        self._draft.unlink(missing_ok=True)
        if self._index.exists():
            shutil.copy2(self._index, self._draft)
        if deleted:
            self._update("--force-remove", stdin=nul_joined(deleted))
        if taken:
            self._update("--add", "--remove", "--replace", stdin=nul_joined(taken))
        tree = self._run(self._draft, "write-tree")
        if (key := (tree, *parents)) not in self._commits:
            self._commits[key] = make_commit(self._git, tree, "Covey radar", parents, self._env)
        return self._commits[key]

    def _update(self, *options: str, stdin: str) -> None:
        self._run(self._draft, "update-index", *options, "-z", "--stdin", stdin=stdin)

    def _run(self, index: Path, *args: str, stdin: str = "") -> str:
        # The lock is the private index's, where `status` keeps its cache of untracked files.
        env = {**self._env, **self._settings, "GIT_INDEX_FILE": str(index)}
        env["GIT_OPTIONAL_LOCKS"] = "1"
        return self._git(*SEE_ALL, *args, at=self._path, env=env, stdin=stdin).text


def _stamp(file: Path) -> _Stamp | None:
    try:
        about = file.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return about.st_ctime_ns, about.st_size, about.st_ino, about.st_mtime_ns
