"""Reading and saving what a worktree holds. Reads go through a private copy of the index.

A snapshot is a commit of all files as git would add them. Its parents are HEAD, a commit of the
index, and a commit of the exact bytes of the files that a filter or a line-ending rule changed.
"""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from covey.adapters.git.command import NO_HOOKS, Git, admin_dir, nul_joined, quoted_lines
from covey.core.errors import CoveyError, Rejected
from covey.core.text import listed
from covey.core.verdict import digest
from covey.ports.repository import Edits

_SEE_ALL = (
    *NO_HOOKS,
    *("-c", "core.ignoreStat=false", "-c", "core.fsmonitor=false", "-c", "core.splitIndex=false"),
    *("-c", "core.untrackedCache=false", "-c", "core.safecrlf=false"),
)
_IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "Covey"), ("EMAIL", "covey@localhost"))
}


class GitWork:
    def __init__(self, git: Git) -> None:
        self._git = git

    def edits(self, path: Path) -> Edits:
        with self._private_index(path) as (env, gitlinks):
            entries = self._git(
                *(*_SEE_ALL, "status", "--porcelain", "-z", "--no-renames"),
                *("--untracked-files=normal", "--ignored=matching", "--ignore-submodules=none"),
                at=path,
                env=env,
            ).fields
        nested = [f"{name}/" for name in gitlinks if self._holds_work(path / name)]
        if any(entry.startswith("??") and entry.endswith("/") for entry in entries):
            others = self._git("ls-files", "-z", "--others", "--exclude-standard", at=path).fields
            nested += [name for name in others if name.endswith("/")]
        return Edits(
            changed=tuple(entry[3:] for entry in entries if not entry.startswith("!!")),
            ignored=tuple(entry[3:] for entry in entries if entry.startswith("!!")),
            nested=tuple(nested),
        )

    def hide(self, path: Path, name: str) -> bool:
        if not self._git("--literal-pathspecs", "ls-files", "--", name, at=path).text:
            return False
        self._git("update-index", "--skip-worktree", "--", name, at=path)
        _note(path, "hidden", name)
        return True

    def position(self, path: Path) -> tuple[str, str | None]:
        answer = self._git(
            "rev-parse", "HEAD", "--symbolic-full-name", "HEAD", at=path, ok=(0, 128)
        )
        if answer.status:  # Its branch has no commit, so an empty one stands in.
            head = self._commit(self._git("mktree").text, "Covey snapshot: no commit yet")
            ref = self._git("symbolic-ref", "HEAD", at=path).text
        else:
            head, ref = answer.lines
        return head, None if ref == "HEAD" else ref.removeprefix("refs/heads/")

    def snapshot(self, path: Path) -> str:
        head, _ = self.position(path)
        with self._private_index(path) as (env, _):
            # During a conflict the index is no tree.
            staged = self._git(*_SEE_ALL, "write-tree", at=path, env=env, ok=(0, 128)).text
            # Status 1: something cannot be added, such as a nested repository with no commit.
            add = ("add", "-A", "--sparse", "--ignore-errors", "--no-warn-embedded-repo")
            self._git(*_SEE_ALL, *add, at=path, env=env, ok=(0, 1))
            files = self._git(*_SEE_ALL, "write-tree", at=path, env=env).text
            exact = self._exact_tree(path, head, files, env)
        index = self._commit(staged or f"{head}^{{tree}}", "Covey snapshot: the index", head)
        return self._commit(
            files, "Covey snapshot", head, index, self._commit(exact, "Covey snapshot: exact bytes")
        )

    def apply(self, path: Path, snapshot: str) -> None:
        head, taken_at = self._git("rev-parse", "HEAD", f"{snapshot}^", at=path).lines
        if head != taken_at:
            self._git(*NO_HOOKS, "update-ref", "--no-deref", "HEAD", taken_at, at=path)
        self._git(*NO_HOOKS, "read-tree", "--reset", "-u", snapshot, at=path)
        for _, blob, name in self._changed_files(snapshot, f"{snapshot}^3"):
            (path / name).write_bytes(self._git("cat-file", "blob", blob).data)
        self._git(*NO_HOOKS, "read-tree", "--reset", f"{snapshot}^2", at=path)

    def commit_all(self, path: Path, message: str) -> None:
        merging = (admin_dir(path) / "MERGE_HEAD").exists()
        # Adding a file that nobody touched would settle its conflict for one side, unseen.
        conflicts = self._conflicts(path) if merging else []
        if untouched := [name for name in conflicts if _is_as_noted(path, "conflict", name)]:
            raise Rejected(
                f"the conflict in {listed(untouched)} is not resolved",
                "Edit each file; or, to keep one as it is, `git add` or `git rm` it.",
            )
        self._git("add", "-A", "--sparse", at=path)
        if (
            merging
            or self._git("diff-index", "--quiet", "--cached", "HEAD", at=path, ok=(0, 1)).status
        ):
            wording = ("--no-edit", "--cleanup=strip") if merging else ("-m", message)
            answer = self._git("commit", "-q", *wording, at=path, ok=(0, 1), attended=True)
            if answer.status:
                raise Rejected("a git hook refused the commit", answer.text + answer.errors)

    def rebase(self, path: Path, onto: str) -> str | None:
        plain = ("--no-autostash", "--no-autosquash", "--no-update-refs", "--no-fork-point")
        answer = self._git("rebase", "-q", *plain, onto, at=path, ok=(0, 1, 128), attended=True)
        if not answer.status:
            return None
        conflicts = self._conflicts(path)
        self.abort_rebase(path)
        return f"it conflicts in {listed(conflicts)}" if conflicts else answer.errors.strip()

    def abort_rebase(self, path: Path) -> None:
        if any(admin_dir(path).glob("rebase-*/")):
            self._git("rebase", "--abort", at=path)

    def move_to(self, path: Path, commit: str) -> None:
        self._git("reset", "-q", "--keep", commit, at=path)

    def start_merge(self, path: Path, commit: str, message: str) -> list[str]:
        if not (admin_dir(path) / "MERGE_HEAD").exists():
            merge = ("merge", "--no-ff", "--no-commit", "--no-squash", "--no-autostash")
            options = ("--no-overwrite-ignore", "--no-verify-signatures", "-m", message)
            answer = self._git(*merge, *options, commit, at=path, ok=(0, 1, 2))
            if answer.status and not (admin_dir(path) / "MERGE_HEAD").exists():
                files = listed(
                    line.strip() for line in answer.errors.split("\n") if line[:1] == "\t"
                )
                raise CoveyError(
                    f"cannot merge the base in {path}: {files or answer.errors.strip()} in the way",
                    "commit or move them, then `covey task retry` it",
                )
            for name in self._conflicts(path):
                _note(path, "conflict", name)
        return self._conflicts(path)

    def _conflicts(self, path: Path) -> list[str]:
        return self._git("diff", "--name-only", "--diff-filter=U", "-z", at=path).fields

    def _holds_work(self, path: Path) -> bool:
        if not (path / ".git").exists():
            return False
        unpushed = ("rev-list", "-1", "--all", "HEAD", "--not", "--remotes", "--tags", "--")
        edits = self.edits(path)
        return bool(edits.changed or edits.nested or self._git(*unpushed, at=path).text)

    @contextmanager
    def _private_index(self, path: Path) -> Iterator[tuple[dict[str, str], list[str]]]:
        """A copy in which no file is marked as not worth looking at; and its submodules."""
        with tempfile.TemporaryDirectory(prefix="covey-") as folder:
            env = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
            index = admin_dir(path) / "index"
            if index.exists():
                # With its mtime, by which git knows which entries may have changed unseen.
                shutil.copy2(index, env["GIT_INDEX_FILE"])
            listing = self._git("ls-files", "-v", "--stage", "-z", at=path, env=env).data
            # As bytes and by pattern, since nearly all of a large index is of no interest.
            unusual = re.findall(rb"\0(?!H 1[02])(\S) (\d+) [^\t]*\t([^\0]*)", b"\0" + listing)
            entries = [tuple(map(os.fsdecode, entry)) for entry in unusual]
            hidden = {
                "--no-assume-unchanged": [name for tag, _, name in entries if tag.islower()],
                "--no-skip-worktree": [
                    name for tag, _, name in entries if tag in "Ss" and _may_be_edited(path, name)
                ],
            }
            for flag, names in hidden.items():
                if names:
                    clear = (*_SEE_ALL, "update-index", flag, "-z", "--stdin")
                    self._git(*clear, at=path, env=env, stdin=nul_joined(names))
            yield env, [name for _, mode, name in entries if mode == "160000"]

    def _exact_tree(self, path: Path, head: str, files: str, env: dict[str, str]) -> str:
        changed = [
            (mode, blob, name)
            for mode, blob, name in self._changed_files(head, files)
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
        update = (*_SEE_ALL, "update-index", "-z", "--index-info")
        self._git(*update, at=path, env=env, stdin=nul_joined(altered))
        return self._git(*_SEE_ALL, "write-tree", at=path, env=env).text

    def _changed_files(self, old: str, new: str) -> list[tuple[str, str, str]]:
        """(mode, blob, path) of each regular file that is new or different in `new`."""
        fields = self._git("diff-tree", "-r", "-z", "--no-renames", old, new).fields
        changes = zip(map(str.split, fields[::2]), fields[1::2], strict=True)
        return [(about[1], about[3], name) for about, name in changes if about[1].startswith("100")]

    def _commit(self, tree: str, message: str, *parents: str) -> str:
        links = (word for parent in parents for word in ("-p", parent))
        return self._git("commit-tree", tree, *links, "-m", message, env=_IDENTITY).text


def _note(path: Path, why: str, name: str) -> None:
    """Remember what a file holds now, beside the worktree's index."""
    record = admin_dir(path) / f"covey-{why}" / digest(name)
    record.parent.mkdir(exist_ok=True)
    record.write_text(_content(path / name))


def _is_as_noted(path: Path, why: str, name: str) -> bool:
    record = admin_dir(path) / f"covey-{why}" / digest(name)
    return record.exists() and record.read_text() == _content(path / name)


def _content(file: Path) -> str:
    return digest(os.fsdecode(file.read_bytes())) if file.is_file() else ""


def _may_be_edited(path: Path, name: str) -> bool:
    """Of a skip-worktree file: not if a sparse checkout left it out, or it is as Covey wrote it."""
    return os.path.lexists(path / name) and not _is_as_noted(path, "hidden", name)
