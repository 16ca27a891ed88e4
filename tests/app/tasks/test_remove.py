import shutil

import pytest

from tests.rig.crashes import crash_at
from tests.rig.project import alive


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != ".git")
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def hide_by_config(project, worktree):
    project.git("config", "status.showUntrackedFiles", "no")
    project.write({"new.txt": "new"}, at=worktree)


def hide_by_flag(flag):
    def hide(project, worktree):
        project.git("update-index", flag, "a.txt", at=worktree)
        project.write({"a.txt": "hidden"}, at=worktree)

    return hide


def stage_only(project, worktree):
    project.write({"a.txt": "staged"}, at=worktree)
    project.git("add", "a.txt", at=worktree)
    project.write({"a.txt": "one\ntwo\nthree\n"}, at=worktree)


def commit_detached(project, worktree):
    project.git("switch", "-q", "--detach", at=worktree)
    project.commit({"b.txt": "b"}, at=worktree)


def edit_under_a_filter(project, worktree):
    project.git("config", "filter.strip.clean", "grep -v output")
    project.write({".gitattributes": "*.nb filter=strip\n", "x.nb": "code\noutput\n"}, at=worktree)


WORK = {
    "commit": lambda project, worktree: project.commit({"b.txt": "b"}, at=worktree),
    "edit": lambda project, worktree: project.write({"a.txt": "x", "README.md": None}, at=worktree),
    "hidden untracked": hide_by_config,
    "assume-unchanged": hide_by_flag("--assume-unchanged"),
    "skip-worktree": hide_by_flag("--skip-worktree"),
    "odd names": lambda project, worktree: project.write(
        {"Icon\r": "", 'a"\n\\b': "x"}, at=worktree
    ),
    "staged only": stage_only,
    "detached": commit_detached,
    "filtered": edit_under_a_filter,
}


@pytest.mark.parametrize("trash", ["kept", "emptied"])
@pytest.mark.parametrize("work", WORK)
def test_work_blocks_a_removal_and_a_forced_one_is_undone_whole(project, work, trash):
    worktree = project.start("a")
    WORK[work](project, worktree)

    def state():
        looks = (["rev-parse", "HEAD", "a"], ["ls-files", "--stage"], ["branch", "--show-current"])
        return contents(worktree), [project.git(*args, at=worktree) for args in looks]

    before = state()
    assert "--force" in project.covey("remove", "a", code=1).stderr
    assert alive(project.call("a").pid)

    project.covey("remove", "a", "--force")
    assert not worktree.exists() and project.git("branch", "--list", "a") == ""
    assert not alive(project.call("a").pid)
    if trash == "emptied":
        shutil.rmtree(project.path / ".git/covey/trash")
    project.git("reflog", "expire", "--expire=now", "--all")
    project.git("gc", "-q", "--prune=now")
    project.covey("restore", "a")
    assert state() == before


def test_what_git_cannot_hold_is_named_and_comes_back(project):
    project.commit({".gitignore": "*.log\n"})
    worktree = project.start("a")
    project.write({"debug.log": "clues"}, at=worktree)
    assert "only the trash holds debug.log" in project.covey("remove", "a").stdout
    project.git("clean", "-ffdx")
    project.git("worktree", "prune")
    project.covey("restore", "a")
    assert (worktree / "debug.log").read_text() == "clues"


def test_a_nested_repository_is_named_and_comes_back(project):
    worktree = project.start("a")
    project.git("init", "-q", "nested", at=worktree)
    project.write({"nested/x": "x"}, at=worktree)
    project.covey("remove", "a", code=1)
    assert "only the trash holds nested/" in project.covey("remove", "a", "--force").stdout
    project.covey("restore", "a")
    assert (worktree / "nested/x").read_text() == "x"


def test_a_landed_task_goes_without_force_and_a_branch_of_the_users_stays(project):
    project.branch("mine", {"b.txt": "b"})
    project.start("mine")
    project.covey("land", "mine")
    project.covey("remove", "mine")
    assert project.tasks() == {} and project.git("branch", "--list", "mine")


def test_restore_never_overwrites_a_later_branch_or_task(project):
    project.commit({"old.txt": "old"}, at=project.start("a"))
    project.covey("remove", "a", "--force")
    project.commit({"new.txt": "new"}, at=project.start("a"))
    project.covey("restore", "a", code=1)
    project.covey("remove", "a", "--force")
    project.covey("restore", project.json("restore")["removed"][1]["id"])
    assert (project.worktree("a") / "old.txt").exists()


@pytest.mark.parametrize("command", [["remove", "a", "--force"], ["restore", "a"]])
def test_nothing_is_lost_when_it_is_killed_at_each_step(project, command):
    worktree = project.start("a")
    project.commit({"b.txt": "b", ".gitignore": "*.log\n"}, at=worktree)
    project.write({"a.txt": "edited", "new.txt": "new", "x.log": "log"}, at=worktree)
    before, step, killed = contents(worktree), 0, True
    while killed:
        step += 1
        if command[0] == "restore":
            project.covey("remove", "a", "--force")
        killed = crash_at(project, step, *command)
        if "a" not in project.tasks():
            project.covey("restore", "a")
        assert contents(worktree) == before
        assert project.git("branch", "--show-current", at=worktree) == "a"
    assert step > 3


def test_a_worktree_on_a_branch_with_no_commit_can_be_removed_and_restored(project):
    worktree = project.start("a")
    project.git("switch", "-q", "--orphan", "pages", at=worktree)
    project.write({"index.html": "x"}, at=worktree)
    project.covey("remove", "a", "--force")
    project.covey("restore", "a")
    assert project.git("status", "-sb", at=worktree) == "## No commits yet on pages\n?? index.html"


@pytest.mark.parametrize("work", [None, "edit", "commit"])
def test_submodules_are_usable_and_work_in_them_is_kept(project, work):
    project.git("clone", "-q", ".", "../lib")
    project.git("submodule", "-q", "add", project.root / "lib", "lib")
    project.git("commit", "-qm", "Add lib")
    worktree = project.start("a")
    assert (worktree / "lib/a.txt").exists()
    if work is None:
        project.covey("remove", "a")
        return
    project.write({"a.txt": "work"}, at=worktree / "lib")
    if work == "commit":
        project.git("commit", "-qam", "Work", at=worktree / "lib")
        project.git("commit", "-qam", "Move lib", at=worktree)
        project.covey("land", "a")
    project.covey("remove", "a", code=1)
    assert "only the trash holds lib/" in project.covey("remove", "a", "--force").stdout
    project.covey("restore", "a")
    assert project.git("diff", "--stat", "origin/HEAD", at=worktree / "lib").startswith(" a.txt")
