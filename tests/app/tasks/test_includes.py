from pathlib import PurePath

import pytest

from covey.core.checkouts.includes import check_includes, rewritten
from covey.core.errors import UsageError
from tests.rig.project import alive


@pytest.fixture
def lib(project):
    path = project.home / "shared-lib"
    project.git("init", "-q", path)
    project.commit({"lib.txt": "lib"}, at=path)
    project.configure(
        repos=[{"path": str(project.path), "includes": ["~/shared-lib"]}],
        agents={"stub": {"add_dir_args": ["--add-dir", "{dir}"]}},
    )
    return path


def test_an_included_repository_lies_beside_the_task_and_lands_by_itself(project, lib):
    compose = f"a: ~/shared-lib/conf\nb: {lib}-enterprise\nc: {project.path}\n"
    project.commit({"docker-compose.override.yml": compose})
    worktree = project.start("feat/a")
    beside = worktree.with_name("shared-lib")
    call = project.call("feat/a")
    assert call.env["COVEY_INCLUDE_SHARED_LIB_PATH"] == str(beside)
    assert call.args[:2] == ["--add-dir", str(beside)]
    assert project.git("branch", "--show-current", at=beside) == "feat/a"

    project.covey("stop")
    project.start("feat/a")
    expected = f"a: {beside}/conf\nb: {lib}-enterprise\nc: {worktree}\n"
    assert (worktree / "docker-compose.override.yml").read_text() == expected
    assert project.covey("diff", "feat/a").stdout == "" == project.git("status", "-s", at=worktree)

    head = project.commit({"new.txt": "new"}, at=beside)
    assert project.tasks()["feat/a"]["includes"][0]["head"] == head
    assert str(lib) in project.covey("remove", "feat/a", code=1).stderr
    project.covey("land", "feat/a", at=lib)
    assert (lib / "new.txt").exists() and "+ shared-lib" in project.covey("status").stdout
    project.covey("remove", "feat/a")
    assert not worktree.parent.exists() and project.json("status", at=lib)["tasks"] == []


def test_included_work_is_removed_and_restored_with_its_task(project, lib):
    beside = project.start("a").with_name("shared-lib")
    project.write({"draft.txt": "draft"}, at=beside)
    project.covey("remove", "a", "--force")
    project.covey("restore", "a")
    assert (beside / "draft.txt").read_text() == "draft"


def test_an_include_that_fails_rolls_the_whole_task_back(project, lib):
    project.program("post-checkout", "exit 1", at=lib / ".git/hooks")
    project.covey("start", "a", code=1)
    assert project.tasks() == {} and project.json("status", at=lib)["tasks"] == []
    assert (
        project.git("branch", "--list", "a") == "" == project.git("branch", "--list", "a", at=lib)
    )


@pytest.mark.parametrize("includes", [["/a/app"], ["/b/lib", "/c/lib"], ["/b/x-y", "/b/x.y"]])
def test_includes_that_cannot_lie_side_by_side_are_refused(includes):
    with pytest.raises(UsageError):
        check_includes(PurePath("/a/app"), list(map(PurePath, includes)))


def test_paths_are_rewritten_at_their_boundaries_and_the_longest_wins():
    moves = {"/h/g": "/w/g", "/h/g/sub": "/w/sub"}
    text = "A=/h/g B='~/g/sub/x' /h/g.bak /h/g@next /x/h/g /h/g:/mnt\r\n"
    assert (
        rewritten(text, moves, "/h")
        == "A=/w/g B='/w/sub/x' /h/g.bak /h/g@next /x/h/g /w/g:/mnt\r\n"
    )


def test_a_singleton_runs_one_worker_at_a_time(project):
    project.configure(repos=[{"singleton": True}])
    project.start("a")
    assert "singleton" in project.covey("start", "b", code=1).stderr
    assert list(project.tasks()) == ["a"]
    project.covey("stop", "a")
    project.start("b")


def test_in_place_uses_the_main_checkout_and_never_removes_it(project):
    project.write({"draft.txt": "draft"})
    project.covey("start", "--in-place")
    assert project.call("in-place").env["PWD"] == str(project.path)
    assert "draft.txt" in project.covey("diff", "in-place").stdout
    assert "allow_concurrent" in project.covey("start", "--in-place", "two", code=1).stderr
    project.configure(repos=[{"allow_concurrent": True}])
    project.covey("start", "--in-place")
    assert list(project.tasks()) == ["in-place", "in-place-2"]
    project.covey("purge", "--force")
    project.covey("restore", "in-place")
    assert project.git("status", "-sb") == "## main\n?? draft.txt"
    assert not alive(project.call("in-place").pid)
