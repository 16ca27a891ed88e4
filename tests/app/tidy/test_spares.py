from pathlib import Path

import pytest

from covey.core.checkouts.spares import auto_count
from tests.rig.crashes import crash_at
from tests.rig.project import until


def spares(project):
    return list(project.path.glob(".git/covey/spares/*"))


def portrait(project, name):
    """All by which one could tell how a worktree was made."""
    worktree = project.worktree(name)
    admin = Path(project.git("rev-parse", "--absolute-git-dir", at=worktree))
    files = {
        str(path.relative_to(worktree)): (path.is_file() and path.read_bytes(), path.stat().st_mode)
        for path in worktree.rglob("*")
        if path.name != ".git"
    }
    looks = (["status", "--porcelain", "--ignored"], ["ls-files", "-sv"], ["submodule", "status"])
    hook = (project.home / f"hook-{name}").read_text()
    facts = [project.git(*args, at=worktree) for args in looks]
    return files, facts, hook, admin.name == name, (admin / "locked").exists()


def add_submodule(project):
    project.git("clone", "-q", ".", "../lib")
    project.git("submodule", "-q", "add", project.root / "lib", "lib")
    project.git("commit", "-qm", "Add lib")


AFTER_WARMING = {
    "nothing": lambda project: None,
    "the base moves": lambda project: project.commit({"new.txt": "new", "deep/b.txt": None}),
    "attributes": lambda project: project.commit({".gitattributes": "*.txt text eol=crlf\n"}),
    "config": lambda project: project.git("config", "core.autocrlf", "true"),
    "sparse": lambda project: project.git("sparse-checkout", "set", "other"),
    "submodule": add_submodule,
    "litter": lambda project: project.write({"a.txt": "x", "junk/x": "x"}, at=spares(project)[0]),
}


@pytest.mark.parametrize("change", AFTER_WARMING)
def test_a_claimed_spare_cannot_be_told_from_a_fresh_worktree(project, change):
    project.commit({"deep/b.txt": "b\n"})
    project.hook("post-checkout", 'echo "$*" >>"$HOME/hook-${PWD##*/}"')
    project.covey("warm", "1")
    assert not list(project.home.glob("hook-*"))
    AFTER_WARMING[change](project)
    project.start("first")
    assert bool(spares(project)) == (change in ("config", "sparse"))
    project.start("second")
    assert portrait(project, "first") == portrait(project, "second")


def test_a_set_number_of_spares_is_refilled_in_the_background(project):
    project.configure(worktree={"spares": 2})
    project.start("a")
    until(
        lambda: sum(each["kind"] == "spare" for each in project.json("gc", "-n")["holdings"]) == 2
    )
    assert project.git("status", "--porcelain") == ""


def test_auto_keeps_spares_only_for_slow_checkouts_and_while_the_disk_has_room():
    large = {"seconds": 1.0, "files": 7000, "size": 10**8, "free": 10**11, "tasks": 5}
    assert auto_count(**large) == 5
    assert auto_count(**large | {"seconds": 0.1}) == 0
    assert auto_count(**large | {"files": 50, "size": 10**6}) == 0
    assert auto_count(**large | {"free": 3 * 10**9}) == 3


def test_a_claim_survives_being_killed_at_each_step(project):
    project.covey("warm", "8")
    step = 0
    while crash_at(project, step := step + 1, "start", f"t{step}"):
        worktree = project.start(f"t{step}")
        assert project.git("status", "-sb", at=worktree) == f"## t{step}"
        project.covey("warm", "2") if len(spares(project)) < 2 else None
    project.covey("warm", "0")
    assert project.git("worktree", "list").count("\n") == step > 2
