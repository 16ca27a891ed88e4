"""Trial commits, squashes and remotes."""

import os
import re
from collections.abc import Mapping, Sequence

from covey.adapters.git.base import GitBase
from covey.adapters.git.command import Git
from covey.core.errors import InTheWay, UsageError

_TRAILER = "Squashed-From"
"""In the base's own history, so that every clone can merge what was stacked on a squashed head."""


class GitLander:
    def __init__(self, git: Git, base: GitBase) -> None:
        self._git, self._base = git, base

    def trial_commit(self, tree: str, parents: Sequence[str]) -> str:
        links = (word for parent in parents for word in ("-p", parent))
        return self._git("commit-tree", tree, *links, "-m", "Covey: a trial merge").text

    def with_files(self, tree: str, files: Mapping[str, bytes]) -> str:
        for path, data in files.items():
            blob = self._git("hash-object", "-w", "--stdin", stdin=os.fsdecode(data)).text
            tree = self._with_entry(tree, path.split("/"), blob)
        return tree

    def _with_entry(self, tree: str, path: Sequence[str], blob: str) -> str:
        entries = []
        for entry in self._git("ls-tree", "-z", "--full-tree", tree).fields:
            about, _, name = entry.partition("\t")
            mode, kind, found = about.split()
            if name == path[0] and mode != "120000":
                found = self._with_entry(found, path[1:], blob) if path[1:] else blob
            entries.append(f"{mode} {kind} {found}\t{name}\0")
        return self._git("mktree", "-z", "--missing", stdin="".join(entries)).text

    def squash(self, tree: str, onto: str, branch: str, head: str, since: str) -> str:
        log = ("log", "-z", "--reverse", "--no-merges", "--no-show-signature")
        fields = "--format=%an%x01%ae%x01%B%x01%(trailers:only)"
        commits = [
            entry.split("\x01") for entry in self._git(*log, fields, head, f"^{since}", "--").fields
        ]
        bodies = [
            whole.strip().removesuffix(trailers.strip()).strip()
            for _, _, whole, trailers in commits
        ]
        authors = list(dict.fromkeys((name, email) for name, email, _, _ in commits))
        trailers = [line for *_, block in commits for line in block.strip().splitlines()]
        trailers += [f"Co-authored-by: {name} <{email}>" for name, email in authors[1:]]
        ending = "\n".join([*dict.fromkeys(trailers), f"{_TRAILER}: {head}\n"])
        text = "\n\n".join(
            [*(bodies[:1] or [branch]), *(f"* {body}" for body in bodies[1:]), ending]
        )
        author = (
            dict(zip(("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL"), authors[0], strict=True))
            if authors
            else {}
        )
        return self._base.commit(tree, [onto], text, author)

    def squashed_heads(self, base: str, head: str) -> list[str]:
        log = ("log", "--no-show-signature", "--format=%B", f"--grep=^{_TRAILER}: ")
        text = self._git(*log, base, f"^{head}", "--").text
        named = "".join(f"{each}\n" for each in re.findall(rf"(?m)^{_TRAILER}: ([0-9a-f]+)$", text))
        found = self._git("cat-file", "--batch-check", stdin=named).lines if named else []
        return [line.split()[0] for line in found if line.split()[1] == "commit"]

    def remote_of(self, branch: str) -> str:
        remotes = self._git("remote").lines
        tracked = self._git("config", f"branch.{branch}.remote", ok=(0, 1)).text
        for remote in (tracked, "origin", *(remotes if len(remotes) == 1 else ())):
            if remote in remotes:
                return remote
        raise UsageError(
            f'land.via is "push", but {branch} has no remote to go to',
            f'push it once with `git push -u REMOTE {branch}`, or set land.via = "local"',
        )

    def fetch(self, remote: str, branch: str) -> str:
        tracking = f"refs/remotes/{remote}/{branch}"
        quiet = (
            "-q",
            "--no-tags",
            "--no-write-fetch-head",
            "--no-recurse-submodules",
            "--no-auto-gc",
        )
        self._git("fetch", *quiet, "--", remote, f"+refs/heads/{branch}:{tracking}", attended=True)
        return self._git("rev-parse", tracking).text

    def push(self, remote: str, branch: str, old: str, new: str) -> bool:
        ref = f"refs/heads/{branch}"
        options = ("--porcelain", "--no-follow-tags", f"--force-with-lease={ref}:{old}")
        answer = self._git(
            "push", *options, "--", remote, f"{new}:{ref}", ok=(0, 1, 128), attended=True
        )
        if answer.status and "(stale info)" not in answer.text:
            refusals = [line.rpartition("\t")[2] for line in answer.lines if line.startswith("!")]
            hook_output = [line for line in answer.lines if not re.match(r"To |!\t|Done$", line)]
            said = "\n".join([*hook_output, answer.errors.strip()]).strip()
            raise InTheWay(" ".join([f"the push to {remote} was refused", *refusals]), said)
        return not answer.status
