"""Looking at a worktree never gets in the way of the agent that works in it."""

import os
from pathlib import Path

from covey.app.queries.changes import diff
from covey.app.queries.status import status
from covey.app.tasks.sync import sync
from covey.app.tasks.worktree import save_snapshot
from covey.bootstrap import open_context
from tests.rig.project import until

BUSY = """
n=0
until [ -e "$HOME/enough" ]; do
    n=$((n + 1))
    echo $n >a.txt && echo $n >"new-$n.txt" && git add -A && git commit -qm "Round $n" &&
        git rebase -q --force-rebase HEAD~1 && git rm -q "new-$n.txt" || echo "round $n failed"
    echo >>"$HOME/rounds"
done >"$HOME/complaints" 2>&1
touch "$HOME/ended"
"""


def watch(project):
    ctx = open_context(project.path, project.env, lambda _: None)
    status(ctx, sync(ctx))
    list(diff(ctx, "a", stat=False, committed=False))
    save_snapshot(ctx, ctx.store.task("a"))
    ctx.store.close()


def test_an_agent_edits_commits_and_rebases_while_covey_watches(project):
    rounds = project.home / "rounds"
    rounds.touch()
    project.script("a", BUSY)
    project.start("a")
    looks = 0
    while looks < 20 or len(rounds.read_text()) < 20:
        watch(project)
        looks += 1
    (project.home / "enough").touch()
    until((project.home / "ended").exists)
    assert (project.home / "complaints").read_text() == ""
    assert int(project.git("rev-list", "--count", "main..a")) == len(rounds.read_text())


def test_watching_takes_none_of_the_worktrees_locks(project):
    """A lock is a file, so to take one changes its folder's time, however briefly it is held."""
    worktree = project.start("a")
    project.commit({"b.txt": "b"}, at=worktree)
    project.write({"a.txt": "edited", "new.txt": "new"}, at=worktree)
    os.utime(worktree / "README.md", (1, 1))  # A plain `git status` would refresh the index.
    admin = Path(project.git("rev-parse", "--absolute-git-dir", at=worktree))
    folders = [admin, project.path / ".git/refs/heads"]
    for folder in folders:
        os.utime(folder, (1, 1))

    watch(project)
    assert [folder.stat().st_mtime for folder in folders] == [1, 1]
    project.git("status", at=worktree)
    assert admin.stat().st_mtime != 1
