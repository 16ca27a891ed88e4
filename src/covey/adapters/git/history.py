"""Refs and commits."""

import os
import posixpath
from collections.abc import Collection, Iterator, Mapping

from covey.adapters.git.command import NO_HOOKS, Git, GitError
from covey.core.errors import UsageError

_WRITING = ("commit", "cherry-pick", "revert", "am:", "rebase (finish)", "rebase (continue)")


class GitHistory:
    def __init__(self, git: Git) -> None:
        self._git = git

    def head(self, branch: str) -> str | None:
        answer = self._git("show-ref", "--verify", "--hash", f"refs/heads/{branch}", ok=(0, 1, 128))
        return answer.text or None

    def heads(self, prefix: str = "refs/heads/") -> dict[str, str]:
        lines = self._git("for-each-ref", "--format=%(objectname) %(refname)", prefix).lines
        return {ref.removeprefix(prefix): head for head, ref in (x.split(" ", 1) for x in lines)}

    def resolve(self, revision: str) -> str | None:
        args = ("rev-parse", "-q", "--verify", "--end-of-options", revision)
        return self._git(*args, ok=(0, 1)).text or None

    def default_branch(self) -> str | None:
        found = self._git("for-each-ref", "--format=%(refname) %(symref)", "refs/remotes/*/HEAD")
        targets = dict(line.split(" ") for line in found.lines)
        for ref in sorted(targets, key=lambda ref: ref != "refs/remotes/origin/HEAD"):
            if branch := targets[ref].removeprefix(ref.removesuffix("HEAD")):
                return branch
        out = self._git("symbolic-ref", "-q", "HEAD", ok=(0, 1)).text
        return out.removeprefix("refs/heads/") or None

    def setting(self, key: str) -> str | None:
        return self._git("config", "--get", key, ok=(0, 1)).text or None

    def check_identity(self) -> None:
        if self._git("var", "GIT_COMMITTER_IDENT", ok=(0, 128)).status:
            raise UsageError(
                "git does not know who you are, so nothing could be committed",
                "set user.name and user.email with `git config --global`",
            )

    def commits(self, base: str, head: str) -> dict[str, list[str]]:
        lines = self._git("rev-list", "--parents", "--topo-order", head, f"^{base}", "--").lines
        return {commit: parents for commit, *parents in map(str.split, lines)}

    def contains(self, head: str, commit: str) -> bool:
        return self._git("merge-base", "--is-ancestor", commit, head, ok=(0, 1)).status == 0

    def branches_containing(self, commits: Collection[str]) -> list[str]:
        if not commits:
            return []
        filters = (f"--contains={commit}" for commit in commits)
        return self._git(
            "for-each-ref", "--format=%(refname:lstrip=2)", *filters, "refs/heads/"
        ).lines

    def made_on(self, branch: str) -> set[str]:
        args = ("log", "-g", "--no-show-signature", "--format=%H %gs", f"refs/heads/{branch}", "--")
        entries = (line.partition(" ") for line in self._git(*args, ok=(0, 128)).lines)
        # A rebase that ends on what it was onto has only caught up.
        return {
            c
            for c, _, action in entries
            if action.startswith(_WRITING) and not action.endswith(f"onto {c}")
        }

    def changed_paths(self, base: str, head: str) -> list[str]:
        return self._git(
            *("diff", "--name-only", "--no-renames", "--ignore-submodules=none", "-z"),
            *(f"{base}...{head}", "--"),
        ).fields

    def differing(self, one: str, other: str) -> list[str]:
        return self._git("diff-tree", "-r", "-z", "--no-renames", "--name-only", one, other).fields

    def diff(self, base: str, revision: str, *, stat: bool) -> Iterator[str]:
        args = (
            *("-c", "core.quotePath=false", "diff", "--no-color", "--no-ext-diff"),
            *("--ignore-submodules=none", "--stat" if stat else "--patch"),
            *(f"{base}...{revision}", "--"),
        )
        with self._git.spawn(*args) as process:
            assert process.stdout is not None and process.stderr is not None
            yield from map(os.fsdecode, process.stdout)
            if process.wait():
                raise GitError(args, process.stderr.read().decode(errors="replace"))

    def read(self, revision: str, path: str) -> bytes | None:
        answer = self._git("cat-file", "blob", f"{revision}:{path}", ok=(0, 128))
        return None if answer.status else answer.data

    def files_named(self, commit: str, names: Collection[str]) -> list[str]:
        entries = self._git("ls-tree", "-r", "-z", "--full-tree", commit).fields
        return [
            f"{about.split()[2]} {path}"
            for about, _, path in (e.partition("\t") for e in entries if e.endswith(tuple(names)))
            if posixpath.basename(path) in names
        ]

    def with_markers(self, commit: str, paths: Collection[str]) -> list[str]:
        if not paths:
            return []
        found = self._git(
            *("--literal-pathspecs", "grep", "--no-color", "-lzE", "^(<{7}|>{7}) "),
            *(commit, "--", *paths),
            ok=(0, 1),
        )
        return [name.removeprefix(f"{commit}:") for name in found.fields]

    def dangling_links(self, base: str, head: str) -> list[str]:
        raw = (
            "diff",
            "--raw",
            "-z",
            "--no-renames",
            "--ignore-submodules=none",
            "--diff-filter=AT",
        )
        fields = self._git(*raw, f"{base}...{head}", "--").fields
        changes = zip(fields[::2], fields[1::2], strict=True)
        links = [path for about, path in changes if about.split()[1] == "160000"]
        if not links:
            return []
        paths = ("config", "-z", f"--blob={head}:.gitmodules", "--get-regexp", r"\.path$")
        listed = {entry.partition("\n")[2] for entry in self._git(*paths, ok=(0, 1, 128)).fields}
        return [link for link in links if link not in listed]

    def set_refs(self, refs: Mapping[str, str | None]) -> None:
        orders = (
            f"update {ref} {new}\n" if new else f"delete {ref}\n" for ref, new in refs.items()
        )
        patience = ("-c", "core.packedRefsTimeout=10000", "-c", "core.filesRefLockTimeout=10000")
        self._git(*NO_HOOKS, *patience, "update-ref", "--stdin", stdin="".join(orders))

    def delete_branch(self, branch: str, head: str) -> None:
        args = ("-c", "core.packedRefsTimeout=10000", "update-ref", "-d", f"refs/heads/{branch}")
        self._git(*args, head)
