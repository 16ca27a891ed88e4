"""Enclosed worktrees: making their private git folders, and keeping those and the real one in step.

Each step can be repeated. The record is written last, and says what both sides last agreed on.
"""

import os
import tempfile
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct, json
from msgspec.structs import replace

from covey.adapters.git.command import NO_HOOKS, Git, admin_dir
from covey.adapters.git.history import GitHistory
from covey.adapters.git.worktrees import delete_tree
from covey.adapters.sandbox import private, seatbelt
from covey.adapters.sandbox.courier import INSIDE, ask
from covey.adapters.sandbox.jail import MACOS, Jail
from covey.adapters.sandbox.work import MARKER, marked_key
from covey.core.config.sandbox import Network
from covey.core.config.sandbox import Sandbox as Policy
from covey.core.errors import CoveyError, Rejected
from covey.core.job import Command
from covey.core.launch import inherited
from covey.core.verdict import digest
from covey.ports.repository import Place
from covey.ports.sandbox import Mount
from covey.store.folder import StateFolder, new_id

_BARE = Policy(network=Network(block=True))


class Record(Struct, frozen=True, kw_only=True):
    key: str
    branch: str
    admin: str
    policy: Policy
    variables: tuple[str, ...]
    agreed: str
    """The branch's head when both sides last had the same."""
    indexed: str
    """The commit that the real index holds."""
    stamp: str = ""


class Enclosures:
    def __init__(
        self,
        git: Git,
        place: Place,
        folder: StateFolder,
        root: Path,
        jail: Jail,
        notify: Callable[[str], None],
    ) -> None:
        self._git, self._place, self._folder, self._root = git, place, folder, root
        self._jail, self._notify, self._history = jail, notify, GitHistory(git)
        self._real = folder.path.resolve() / "real-git"

    def enclose(
        self, key: str, worktree: Path, branch: str, policy: Policy, variables: Collection[str]
    ) -> None:
        admin = admin_dir(worktree)
        if marked_key(worktree) != key:  # Any that there is belongs to a worktree that is gone.
            self.release(key)
        with self._folder.lock(f"sandbox {key}").hold():
            (admin / "covey").mkdir(exist_ok=True)
            # Without the keys, git could make no commit at all.
            signs = {"ssh", "ssh-keys"}.intersection(policy.features)
            unsigned = "[commit]\ngpgSign = false\n[tag]\ngpgSign = false\n"
            (admin / "covey" / "sandbox.config").write_text("" if signs else unsigned)
            if (record := self._read(key)) is None:
                refs = private.shared_refs(self._git)
                if (head := refs.get(f"refs/heads/{branch}")) is None:
                    raise CoveyError(f"the branch {branch} is gone", "make it again, or remove it")
                self._make(key, admin, branch, refs)
                (admin / MARKER).unlink(missing_ok=True)
                (admin / MARKER).symlink_to(key)
                record = Record(
                    key=key,
                    branch=branch,
                    admin=admin.name,
                    policy=policy,
                    variables=(),
                    agreed=head,
                    indexed=head,
                )
            self._write(replace(record, policy=policy, variables=tuple(variables)))
        if not MACOS and (admin / "MERGE_HEAD").exists():  # It goes on inside.
            self._git("--git-dir", admin, "merge", "--quit")
        self.exchange([key])

    def release(self, key: str) -> None:
        self.exchange([key], ended=True)
        with self._folder.lock(f"sandbox {key}").hold():
            if (record := self._read(key)) is not None:
                (self._root / key / "record").unlink()
                if admin := self._admin(record):
                    (admin / MARKER).unlink()

    def record_at(self, checkout: Path) -> Record | None:
        key = marked_key(checkout)
        return self._read(key) if key else None

    def mounts(self, checkout: Path) -> list[Mount]:
        common, admin = self._place.common_dir, admin_dir(checkout)
        mounts = [
            Mount(self._place.home, "read"),
            Mount(common, "read"),
            *(Mount(each, "hide") for each in self._others()),
            Mount(checkout, "write"),
            Mount(checkout / ".git", "read"),
        ]
        if (record := self.record_at(checkout)) is None:
            return mounts
        if MACOS:
            return mounts + seatbelt.repository(common, admin, record.branch)
        return mounts + self._private(record)

    def work(self, record: Record, path: Path, method: str, args: Sequence[object]) -> Any:
        self.exchange([record.key])
        env = {name: value for name, value in self._env.items() if name in record.variables}
        command = Command(id="", argv=INSIDE, cwd=str(path), env=env | self._flag)
        command = self._jail.confine(command, record.policy, self.mounts(path), brief=True)
        try:
            request = {"method": method, "path": str(path), "args": args}
            return ask(self._git, command, record.branch, request)
        finally:
            if MACOS:
                delete_tree(Path(command.env["TMPDIR"]))
            self.exchange([record.key])

    def exchange(self, keys: Collection[str], *, ended: bool = False) -> None:
        refs, failures = None, []
        for key in () if MACOS else keys:
            if (record := self._read(key)) is None:
                continue
            refs = refs or private.shared_refs(self._git)
            if ended or record.stamp != self._stamp(record, refs):
                with self._folder.lock(f"sandbox {key}").hold():
                    try:
                        if (record := self._read(key)) is not None:
                            refs = self._exchange(record, ended=ended)
                    except CoveyError as error:
                        failures.append(error)
        if failures:
            raise failures[0]

    def _exchange(self, record: Record, *, ended: bool) -> dict[str, str]:
        common, ref = self._place.common_dir, f"refs/heads/{record.branch}"
        refs = private.shared_refs(self._git)
        seen = private.stamp(self._root / record.key / "git", record.branch)
        mounts = self._private(record)  # The worktree may be gone, and is not needed.
        env = {k: v for k, v in self._env.items() if k in ("PATH", "HOME", "XDG_CONFIG_HOME")}
        command = Command(id="", argv=INSIDE, cwd=str(common), env=env | self._flag)
        command = self._jail.confine(command, _BARE, mounts, brief=True)
        real = refs.get(ref)
        request = {"branch": record.branch, "real": real, "agreed": record.agreed, "ended": ended}
        request |= {"admin": record.admin, "source": str(self._real)}
        try:
            own, head, displaced, aside = ask(self._git, command, record.branch, request)
        except Rejected:
            if not ended or real is None or (admin := self._admin(record)) is None:
                raise
            self._make(record.key, admin, record.branch, refs)
            self._write(replace(record, agreed=real))
            self._notify(f"{record.branch}: its private git folder was wrecked, and is made anew")
            return refs

        private.copy_large_files(self._root / record.key / "git", common)
        self._keep(record, [displaced], "moved outside the sandbox too; its worker's commits are")
        self._keep(record, aside, "has a stash or another branch in its sandbox, which is")
        if real is None:
            self._keep(record, [head] if head != record.agreed else [], "is gone; its commits are")
        elif head is not None:
            if head != real:
                self._move(ref, real, head)
            elif head != own:
                record = replace(record, indexed=head)  # Whoever moved it had the real index.
            refs[ref] = head
            record = self._write(replace(record, agreed=head))
            if record.indexed != head and not self._index(record, head):
                return refs
            record = replace(record, indexed=head)
        self._write(replace(record, stamp=self._stamp(record, refs, seen)))
        return refs

    def _make(self, key: str, admin: Path, branch: str, refs: Mapping[str, str]) -> None:
        folder = self._root / key
        folder.mkdir(0o700, parents=True, exist_ok=True)
        if (folder / "git").exists():  # It may hold a submodule's commits.
            (folder / "git").rename(folder / f"git-{new_id()}")
        if not MACOS:
            private.make(self._git, folder / "git", admin, self._real, branch, refs)

    def _move(self, ref: str, old: str, new: str) -> None:
        """Step by step, since the reflog tells which commits were written on a branch."""
        unseen = ("--first-parent", "--reverse", new, "--not", "--branches", "--remotes", "--")
        steps = self._git("rev-list", *unseen).lines
        for commit in steps or [new]:
            why = "commit: in the sandbox" if steps else "reset: in the sandbox"
            self._git("update-ref", "-m", why, ref, commit, old)
            old = commit

    def _index(self, record: Record, head: str) -> bool:
        """For a person who runs git in the worktree. Git gets to see none of its files."""
        if (admin := self._admin(record)) is None:
            return True
        with tempfile.TemporaryDirectory(prefix="covey-") as empty:
            there = (*NO_HOOKS, "-c", "core.fsmonitor=false", f"--git-dir={admin}")
            out = self._git(*there, "symbolic-ref", "-q", "HEAD", ok=(0, 1)).text
            reset = (f"--work-tree={empty}", "read-tree", "--reset", "-i", head)
            elsewhere = out != f"refs/heads/{record.branch}"
            return elsewhere or not self._git(*there, *reset, ok=(0, 128)).status

    def _keep(self, record: Record, commits: Sequence[str | None], what: str) -> None:
        for commit in filter(None, commits):
            ref = f"refs/covey/kept/{record.branch}/{commit[:12]}"
            unseen = self._git("rev-list", "-1", commit, "--not", "--branches", "--remotes", "--")
            if unseen.text and self._history.resolve(ref) is None:
                self._history.set_refs({ref: commit})
                self._notify(f"{record.branch} {what} kept as {ref}")

    def _others(self) -> list[Path]:
        """Where other tasks' files lie within the repository."""
        home, common = self._place.home, self._place.common_dir
        # In a private folder only a mount at the top is safe from being renamed.
        children = home / (".covey" if home == common else ".covey/worktrees")
        return [each for each in (children, common / "covey") if each.is_dir()]

    def _private(self, record: Record) -> list[Mount]:
        common = self._place.common_dir
        within = [each for each in self._others() if each.is_relative_to(common)]
        return [
            Mount(common, "write", self._root / record.key / "git"),
            Mount(self._real, "read", common),
            *(Mount(each, "hide") for each in within),
            *(Mount(self._real / each.relative_to(common), "scratch") for each in within),
        ]

    def _stamp(self, record: Record, refs: Mapping[str, str], inside: str | None = None) -> str:
        inside = inside or private.stamp(self._root / record.key / "git", record.branch)
        return digest(inside, repr(refs))

    def _admin(self, record: Record) -> Path | None:
        admin = self._place.common_dir / "worktrees" / record.admin
        marker = admin / MARKER
        return admin if marker.is_symlink() and os.readlink(marker) == record.key else None

    @property
    def _env(self) -> dict[str, str]:
        return inherited(self._jail.env)

    @property
    def _flag(self) -> dict[str, str]:
        return {} if MACOS else {"COVEY_PRIVATE_GIT": "1"}

    def _read(self, key: str) -> Record | None:
        try:
            return json.decode((self._root / key / "record").read_bytes(), type=Record)
        except FileNotFoundError:
            return None

    def _write(self, record: Record) -> Record:
        draft = self._root / record.key / "record.new"
        with open(draft, "wb") as file:
            file.write(json.encode(record))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(draft.with_suffix(""))
        return record
