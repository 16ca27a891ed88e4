"""Covey's git calls on a private git folder. This runs in the sandbox.

It reads one request as JSON, and writes a line of JSON followed by a pack of the commits that the
answer names. An agent can make it say anything, so the reader checks all of it.
"""

import json
import os
import sys
from pathlib import Path
from typing import Any

from covey.adapters.git.command import NO_HOOKS, Git
from covey.adapters.git.history import GitHistory
from covey.adapters.git.work import GitWork
from covey.adapters.sandbox.private import MIRROR, shared_refs
from covey.core.checkouts.turns import Saved
from covey.core.errors import CoveyError, Rejected

_LOCKS = ("*.lock", "worktrees/*/*.lock", "refs/**/*.lock")


def exchange(
    git: Git, source: str, branch: str, real: str | None, agreed: str, ended: bool
) -> tuple[list[Any], list[str]]:
    """Returns the branch's head before and after, a head that had to give way, and side work."""
    ref, history = f"refs/heads/{branch}", GitHistory(git)
    if not git.cwd.is_dir() or git("--git-dir=.", "rev-parse", ok=(0, 128)).status:
        raise Rejected(
            f"the worker of {branch} has wrecked its private git folder",
            f"`covey stop {branch}` makes a new one; the worktree's files stay",
        )
    if ended:
        for lock in [each for at in _LOCKS for each in git.cwd.parents[1].glob(at)]:
            lock.unlink()
    refs = _mirror(git, source, but=ref)
    own = history.head(branch)
    head, displaced = own, None
    if real is not None and own != real:
        theirs_moved = real != agreed and not (own and history.contains(own, real))
        if own is None or theirs_moved:
            head = real
            displaced = own if own and own != agreed and not history.contains(real, own) else None
            _follow(git, ref, own, real)
    aside = []
    if ended:
        aside = git("rev-list", "-g", "refs/stash", "--", ok=(0, 128)).lines
        aside += [tip for name, tip in history.heads().items() if name != branch]
        aside = [tip for tip in aside if tip not in refs.values()]
    return [own, head, displaced, aside], list(filter(None, [head, displaced, *aside]))


def _mirror(git: Git, source: str, but: str) -> dict[str, str]:
    """Copy only what changed, so that the worker's own refs stay."""
    file = git.cwd.parents[1] / MIRROR
    lines = os.fsdecode(file.read_bytes()).splitlines() if file.is_file() else []
    before = {ref: commit for commit, _, ref in (line.partition(" ") for line in lines)}
    now = shared_refs(git, f"--git-dir={source}")
    gone = [f"delete {ref}\n" for ref in before.keys() - now.keys() - {but}]
    moved = [f"update {r} {c}\n" for r, c in now.items() if before.get(r) != c and r != but]
    for orders in filter(None, (gone, moved)):
        # One at a time if some name is in the way, as a/b is of a.
        if git("update-ref", "--stdin", stdin="".join(orders), ok=(0, 128)).status:
            for order in orders:
                git("update-ref", "--stdin", stdin=order, ok=(0, 128))
    draft = file.with_suffix(".new")
    draft.write_bytes(os.fsencode("".join(f"{commit} {ref}\n" for ref, commit in now.items())))
    draft.replace(file)
    return now


def _follow(git: Git, ref: str, old: str | None, new: str) -> None:
    """The files have moved already, since the worktree is the same outside."""
    if git("symbolic-ref", "-q", "HEAD", ok=(0, 1)).text == ref:
        git("--work-tree=/dev", "read-tree", "--reset", "-i", new)
    git("update-ref", "-m", "covey: moved outside the sandbox", ref, new, old or "")


def work(git: Git, method: str, path: str, args: list[Any]) -> tuple[Any, list[str]]:
    args = [Saved(**each) if isinstance(each, dict) else each for each in args]
    result = getattr(GitWork(git), method)(Path(path), *args)
    if isinstance(result, Saved):
        return [result.head, result.snapshot], [result.commit]
    commit = result if method == "snapshot" else result[0] if method == "position" else None
    return result, [commit] if commit else []


def main() -> None:
    request = json.load(sys.stdin)
    git, pack = Git(Path.cwd(), os.environ), b""
    try:
        if "method" in request:
            result, commits = work(git, **request)
        else:
            os.environ["GIT_CONFIG_PARAMETERS"] = f"'{NO_HOOKS[1]}' 'core.fsmonitor=false'"
            os.environ["GIT_CONFIG_PARAMETERS"] += " 'safe.bareRepository=all'"
            git = Git(git.cwd / "worktrees" / request.pop("admin"), os.environ)
            result, commits = exchange(git, **request)
        if commits and os.environ.get("COVEY_PRIVATE_GIT"):
            new = git("rev-list", "--objects", *commits, "--not", "--alternate-refs", "--").text
            if new:
                pack = git("pack-objects", "-q", "--local", "--stdout", stdin=f"{new}\n").data
        answer = {"result": result}
    except CoveyError as error:
        answer = {"error": [isinstance(error, Rejected), error.cause, error.remedy]}
    sys.stdout.buffer.write(json.dumps(answer).encode() + b"\n" + pack)


if __name__ == "__main__":
    main()
