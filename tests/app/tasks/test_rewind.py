import shutil

import pytest

from tests.rig import sandbox
from tests.rig.broker import Worker
from tests.rig.crashes import crash_at
from tests.rig.project import until


@pytest.fixture
def worker(project):
    project.commit({".gitignore": "*.log\n.env\n", ".gitattributes": "*.bat text\n"})
    return Worker(project, "a")


def state(worker):
    project, worktree = worker.project, worker.worktree
    files = (path for path in worktree.rglob("*") if path.is_file() and path.name != ".git")
    return (
        {str(path.relative_to(worktree)): path.read_bytes() for path in files},
        project.git("rev-parse", "a"),
        project.git("ls-files", "--stage", at=worktree),
    )


def turns(project):
    return project.json("rewind", "a", "--list")["turns"]


def end_turn(worker):
    before = len(turns(worker.project))
    worker.hook("UserPromptSubmit")
    worker.hook("Stop")
    until(lambda: len(turns(worker.project)) > before, "the turn's snapshot")
    return state(worker)


def test_it_goes_back_a_turn_each_time_and_restore_undoes_each(project, worker):
    at = worker.worktree
    project.write({"run.log": "ignored"}, at)
    states = [state(worker)]
    project.write({"a.txt": "staged", "run.bat": b"a\r\n", "x": "a file", ":odd\udce9": "1"}, at)
    project.git("add", "a.txt", at=at)
    project.write({"a.txt": "edited"}, at)
    states.append(end_turn(worker))
    project.write({"x": None, "run.bat": None, ":odd\udce9": None}, at)
    project.commit({"x/deep/y": "a folder", "README.md": None}, at=at)
    states.append(end_turn(worker))
    project.write({"by-hand": "after the turn"}, at)
    states.append(state(worker))

    for earlier in reversed(states[:-1]):
        project.covey("rewind", "a")
        assert state(worker) == earlier
    assert "at its start already" in project.covey("rewind", "a", code=1).stderr
    assert worker.hook("Stop") is None
    assert "back to the start of the task" in str(worker.hook("SessionStart"))
    for later in states[1:]:
        project.covey("restore", "a")
        assert state(worker) == later

    assert project.json("rewind", "a", "--to", "1")["turn"] == 1
    project.write({"another": "way"}, at)
    end_turn(worker)
    project.covey("rewind", "a")
    assert state(worker) == states[1]
    project.covey("rewind", "a", "--to", "9", code=2)

    project.covey("remove", "a", "--force")
    assert project.git("for-each-ref", "refs/covey/turns") == ""


def test_a_turn_that_changed_nothing_stores_nothing(project, worker):
    project.write({"new": "1"}, worker.worktree)
    end_turn(worker)
    objects = project.git("count-objects")
    worker.hook("UserPromptSubmit")
    worker.hook("Stop")
    project.covey("rewind", "a", "--to", "1", code=1)
    assert len(turns(project)) == 2 and project.git("count-objects") == objects


def test_files_that_are_ignored_now_or_were_then_stay(project, worker):
    at = worker.worktree
    project.write({".env": "secret", "notes": "old"}, at)
    end_turn(worker)
    project.write({".gitignore": "notes\nbuild/\n", "notes": "new", "build/out": "1"}, at)
    end_turn(worker)
    for turn in (1, 0):
        assert project.json("rewind", "a")["turn"] == turn
        kept = [(at / name).read_text() for name in (".env", "notes", "build/out")]
        assert kept == ["secret", "new", "1"]
        assert (at / ".gitignore").read_text() == "*.log\n.env\n"


def test_a_tracked_file_in_an_ignored_folder_goes_back(project, worker):
    at = worker.worktree
    project.commit({".gitignore": "out/\n", "out/kept": "1"}, at=at)
    project.write({"out/junk": "1"}, at)
    first = end_turn(worker)
    project.write({"out/kept": "2"}, at)
    project.covey("rewind", "a")
    assert state(worker) == first


def test_it_refuses_in_a_turn_and_off_the_branch(project, worker):
    project.write({"new": "1"}, worker.worktree)
    worker.hook("UserPromptSubmit")
    assert "is in a turn" in project.covey("rewind", "a", code=1).stderr
    project.covey("stop", "a")
    project.git("switch", "-qc", "aside", at=worker.worktree)
    assert "git switch a" in project.covey("rewind", "a", code=1).stderr
    assert (worker.worktree / "new").exists()


def test_a_headless_task_is_held_and_builds_again(project):
    project.add("a")
    project.covey("go")
    project.covey("rewind", "a")
    assert project.stages() == {"a": "held"} and "a.txt" in project.files("a")
    assert project.git("rev-parse", "a") == project.git("rev-parse", "main")
    project.covey("task", "retry", "a")
    project.covey("go")
    assert "back to the start" in project.call("a", 1).prompt


def test_a_deleted_worktree_comes_back_as_its_last_turn_left_it(project, worker):
    project.write({"new": "1"}, worker.worktree)
    last = end_turn(worker)
    shutil.rmtree(worker.worktree)
    project.covey("start", "a")
    assert state(worker) == last


def test_killed_at_any_step_it_is_done_or_not_and_can_be_undone(project, worker):
    project.write({"one": "1"}, worker.worktree)
    first = end_turn(worker)
    project.commit({"two": "2", "a.txt": None}, at=worker.worktree)
    project.write({"one": "changed", "three": "3"}, worker.worktree)
    project.covey("stop")
    second, step, killed = state(worker), 0, True
    while killed:
        step += 2
        killed = crash_at(project, step, "rewind", "a", "--to", "1")
        project.tasks()
        if state(worker) == first:
            project.covey("restore", "a")
        assert state(worker) == second
    assert step > 6


def test_a_sandboxed_worker_finds_its_branch_rewound(project):
    worker = sandbox.Worker(sandbox.with_sandbox(project))
    head = worker.commit("new.txt")
    worker.run("echo loose >loose.txt")
    rest = '{"hook_event_name": "Stop"}'
    worker.run(f"echo '{rest}' | $COVEY_HOOK")
    project.covey("rewind", "feat/a")
    look = "git status --short; git rev-parse HEAD"
    assert (
        worker.run(look) == project.git("rev-parse", "feat/a") == project.git("rev-parse", "main")
    )
    project.covey("restore", "feat/a")
    assert worker.run(look) == f"?? loose.txt\n{head}"
