"""Reading and changing what a worktree holds."""

from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from covey.adapters.git.command import Git, admin_dir
from covey.adapters.git.index import SEE_ALL, is_as_noted, note, private_index
from covey.core.errors import CoveyError, Rejected
from covey.core.text import listed
from covey.ports.repository import Edits

if TYPE_CHECKING:
    from covey.adapters.git.snapshots import GitSnapshots
    from covey.core.checkouts.turns import Saved
    from covey.ports.trials import Trials

_UNFINISHED = {
    "MERGE_HEAD": "a merge",
    "CHERRY_PICK_HEAD": "a cherry-pick",
    "REVERT_HEAD": "a revert",
    "rebase-merge": "a rebase",
    "rebase-apply": "a rebase",
}


class GitWork:
    def __init__(self, git: Git) -> None:
        self._git = git

    def edits(self, path: Path) -> Edits:
        with private_index(self._git, path) as (env, gitlinks):
            entries = self._git(
                *(*SEE_ALL, "status", "--porcelain", "-z", "--no-renames"),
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
        note(path, "hidden", name)
        return True

    def position(self, path: Path) -> tuple[str, str | None]:
        answer = self._git(
            "rev-parse", "HEAD", "--symbolic-full-name", "HEAD", at=path, ok=(0, 128)
        )
        if answer.status:  # Its branch has no commit, so an empty one stands in.
            from covey.adapters.git.objects import make_commit

            empty = self._git("mktree").text
            head = make_commit(self._git, empty, "Covey snapshot: no commit yet", [])
            ref = self._git("symbolic-ref", "HEAD", at=path).text
        else:
            head, ref = answer.lines
        return head, None if ref == "HEAD" else ref.removeprefix("refs/heads/")

    def unfinished(self, path: Path) -> str | None:
        admin = admin_dir(path)
        return next((what for file, what in _UNFINISHED.items() if (admin / file).exists()), None)

    def snapshot(self, path: Path) -> str:
        return self._snapshots.take(path, self.position(path)[0])

    def apply(self, path: Path, snapshot: str) -> None:
        self._snapshots.apply(path, snapshot)

    def save(self, path: Path, like: "Saved") -> "Saved":
        return self._snapshots.save(path, self.position(path)[0], like)

    def put_back(self, path: Path, now: "Saved", then: "Saved", keep: Collection[str]) -> None:
        self._snapshots.put_back(path, now, then, keep)

    def trials(self, folder: Path, rules_from: Path | None) -> "Trials":
        from covey.adapters.git.trials import GitTrials

        return GitTrials(self._git, folder, rules_from)

    def commit_all(self, path: Path, message: str) -> None:
        merging = (admin_dir(path) / "MERGE_HEAD").exists()
        # Adding a file that nobody touched would settle its conflict for one side, unseen.
        conflicts = self._conflicts(path) if merging else []
        if untouched := [name for name in conflicts if is_as_noted(path, "conflict", name)]:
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
                note(path, "conflict", name)
        return self._conflicts(path)

    @cached_property
    def _snapshots(self) -> "GitSnapshots":
        from covey.adapters.git.snapshots import GitSnapshots

        return GitSnapshots(self._git)

    def _conflicts(self, path: Path) -> list[str]:
        return self._git("diff", "--name-only", "--diff-filter=U", "-z", at=path).fields

    def _holds_work(self, path: Path) -> bool:
        if not (path / ".git").exists():
            return False
        unpushed = ("rev-list", "-1", "--all", "HEAD", "--not", "--remotes", "--tags", "--")
        edits = self.edits(path)
        return bool(edits.changed or edits.nested or self._git(*unpushed, at=path).text)
