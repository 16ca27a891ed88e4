import os
import signal

import pytest

from tests.rig.project import Terminal, alive, until, wait_for_file


@pytest.fixture(autouse=True)
def gate(project):
    test = 'echo run >>$HOME/runs; if [ -e BAD ]; then echo "found BAD"; exit 1; fi'
    project.configure(gates={"test": test})


def test_prompts_become_tasks_that_run_side_by_side(project):
    for mine, theirs in (("covey/one", "covey/two"), ("covey/two", "covey/one")):
        wait = wait_for_file(project.home / "calls" / theirs.replace("/", "-"))
        project.script(mine, f"{wait}; touch file$$")
    project.covey("go", "One", "Two", "--jobs", "2")
    assert project.stages() == {"covey/one": "ready", "covey/two": "ready"}
    assert project.call("covey/one").prompt == "One"
    assert project.git("log", "-1", "--format=%s", "covey/one") == "One"
    assert project.git("rev-list", "--count", "main") == "1"


def test_titles_with_no_letters_or_the_same_ones_get_distinct_names(project):
    project.covey("go", "修复", "修复", "🎉", "🎉", "?!", "--land")
    assert list(project.stages().values()) == ["landed"] * 5


def test_a_red_gates_output_goes_back_into_the_same_conversation(project):
    project.script("a", "touch BAD good")
    project.script("a", "rm BAD", phase="fix")
    project.add("a")
    project.covey("go", "--land")
    build, fix = project.calls("a")
    assert "found BAD" in fix.prompt and fix.args[1:] == ["--resume", build.args[2]]
    stages = [event["to"] for event in project.events("stage")]
    assert " ".join(stages) == "queued building checking fixing checking ready approved landed"
    assert "found BAD" in project.covey("logs", "a").stdout


def test_a_task_fails_when_its_fix_rounds_are_spent_and_can_be_retried(project):
    project.configure(go={"fix_rounds": 2})
    project.script("a", "touch BAD good")
    project.add("a")
    assert "after 2 fix rounds" in project.covey("go", "--land", code=1).stdout
    assert len(project.calls("a")) == 3 and project.json("inbox")["items"][0]["kind"] == "failure"
    project.configure(supervisor={"correction": {"on_exhausted": "abandon"}})
    assert project.json("inbox")["items"] == []
    assert (project.home / "runs").read_text() == "run\nrun\n"  # Its head and the base, once each.
    project.script("a", "rm BAD", phase="fix")
    project.covey("task", "retry", "a")
    project.covey("go", "--land")
    assert "good" in project.files()


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("true", "stub made no change"),
        ("touch kept; echo 'out of cheese' >&2; exit 3", "exited with status 3: out of cheese"),
        ("sleep 600", "timed out"),
        ("git switch -qc elsewhere; touch x", "left its worktree on elsewhere"),
    ],
)
def test_a_failed_phase_says_why(project, script, reason):
    project.configure(go={"timeout": "2s"})
    project.script("a", script)
    project.add("a")
    project.covey("go", code=1)
    task = project.tasks()["a"]
    assert task["stage"] == "failed" and reason in task["reason"]


def test_a_commit_that_a_hook_refuses_gets_a_fix_round(project):
    project.hook("pre-commit", 'if [ -e ugly ]; then echo "ugly is here"; exit 1; fi')
    project.script("a", "touch ugly")
    project.script("a", "mv ugly pretty", phase="fix")
    project.add("a")
    project.covey("go", "--land")
    assert "ugly is here" in project.call("a", 1).prompt
    assert "pretty" in project.files()


def test_a_conflict_goes_back_to_an_author_and_markers_left_behind_are_red(project):
    for name in "ab":
        project.script(name, f"sed -i.bak s/two/{name}/ a.txt; rm a.txt.bak")
        resolve = "printf 'one\\nboth\\nthree\\n' >a.txt"
        project.script(
            name, f"[ -e $HOME/lazy ] && {resolve}; git add .; touch $HOME/lazy", phase="fix"
        )
        project.add(name)
    project.covey("go", "--land")
    assert project.git("show", "main:a.txt") == "one\nboth\nthree"
    reasons = [event["reason"] for event in project.events("stage") if event["to"] == "fixing"]
    assert reasons[0].startswith("it conflicts with ") and reasons[0].endswith(" in a.txt")
    assert reasons[1:] == ["conflict markers are left in a.txt"]


def test_ctrl_c_ends_the_workers_and_the_next_go_goes_on(project):
    project.script("a", "[ -e half ] || { touch half $HOME/half; sleep 600; }; touch whole")
    project.add("a", prompt="Make both")
    go = project.spawn("go")
    until((project.home / "half").exists)
    os.killpg(go.pid, signal.SIGINT)
    assert "the next `covey go` goes on" in go.communicate()[0] and go.returncode == 1
    assert not alive(project.call("a").pid)

    project.covey("go", "--land")
    assert {"half", "whole"} <= set(project.files())
    assert "--resume" in project.call("a", 1).args and "Make both" in project.call("a", 1).prompt


@pytest.mark.parametrize("finishes_meanwhile", [False, True])
def test_a_killed_go_leaves_its_worker_running_for_the_next(project, finishes_meanwhile):
    project.script("a", f"{wait_for_file(project.home / 'on')}; touch done")
    project.add("a")
    go = project.spawn("go")
    worker = project.call("a").pid
    os.killpg(go.pid, signal.SIGKILL)
    go.wait()
    assert project.tasks()["a"]["activity"] == "working"
    if not finishes_meanwhile:
        second = project.spawn("go", "Also this", "--land")
        project.call("covey/also-this")
    (project.home / "on").touch()
    until(lambda: not alive(worker))
    if finishes_meanwhile:
        second = project.spawn("go", "--land")
    assert second.wait(60) == 0
    assert len(project.calls("a")) == 1 and "done" in project.files()


def test_a_gate_run_of_a_killed_go_is_collected_not_repeated(project):
    wait = wait_for_file(project.home / "on")
    project.configure(gates={"test": f"echo run >>$HOME/runs; {wait}"})
    project.add("a")
    go = project.spawn("go")
    until((project.home / "runs").exists)
    go.kill()
    (project.home / "on").touch()
    project.covey("go")
    assert (project.home / "runs").read_text() == "run\n"


def test_a_second_go_adds_its_tasks_and_follows_only_them(project):
    project.script("slow", f"{wait_for_file(project.home / 'on')}; touch slow")
    project.add("slow")
    first = project.spawn("go", "--land")
    project.call("slow")
    project.covey("go", "Quick")
    project.covey("go", "Landed", "--land")
    (project.home / "on").touch()
    assert first.wait(60) == 0
    assert project.stages() == {"slow": "landed", "covey/quick": "ready", "covey/landed": "landed"}


def test_a_task_starts_from_what_it_needs(project):
    project.script("b", "cp a.txt copy")
    project.add("a")
    project.add("b", "--needs", "a")
    project.covey("go")
    assert project.stages() == {"a": "ready", "b": "ready"}
    project.covey("go", "--land")
    assert project.git("show", "main:copy") == "a"


def test_land_in_advance_leaves_protected_paths_to_a_person(project):
    project.script("a", "mkdir .github; touch .github/ci.yml")
    project.add("a")
    assert ".github/ci.yml, which needs a person" in project.covey("go", "--land", code=1).stdout
    assert project.stages() == {"a": "ready"}
    project.covey("land", "a")


def test_land_in_advance_needs_a_test_gate(project):
    project.configure(gates={"test": []})
    assert "test gate" in project.covey("go", "x", "--land", code=2).stderr
    assert project.tasks() == {}


def test_stopping_one_task_holds_it_and_the_run_goes_on(project):
    project.script("a", "sleep 600")
    project.add("a")
    project.add("b")
    go = project.spawn("go", "--jobs", "1")
    project.call("a")
    project.covey("stop", "a")
    assert go.wait(60) == 1
    assert project.stages() == {"a": "held", "b": "ready"}


def test_attach_takes_a_headless_task_over_with_its_conversation(project):
    project.script("a", '[ -z "$headless" ] || sleep 600; echo now with you')
    project.add("a")
    go = project.spawn("go")
    first = project.call("a")
    Terminal(project, "covey attach a").shows("now with you")
    go.wait(60)
    assert project.call("a", 1).args == ["--resume", first.args[2]]
    assert not alive(first.pid) and project.tasks()["a"]["headless"] is False


def test_a_terminal_gets_live_progress_in_which_an_agents_words_stay_text(project):
    words = r"printf '[red]$(id)\033]0;title\007 plain\n'"
    project.script("a", f"{words}; {wait_for_file(project.home / 'on')}; touch x")
    project.add("a")
    terminal = Terminal(project, "covey go")
    terminal.shows("[red]$(id) plain")
    (project.home / "on").touch()
    assert "1 ready" in terminal.shows("[exit 0]")
    assert "\033" not in project.covey("logs", "a").stdout


def test_a_conflict_that_nobody_resolved_is_not_settled_for_one_side(project):
    project.commit({"logo.png": b"\0first"})
    project.script("a", "printf '\\0mine' >logo.png")
    project.add("a")
    project.covey("go")
    project.commit({"logo.png": b"\0theirs"})
    assert "logo.png is not resolved" in project.covey("go", "--land", code=1).stdout
    assert project.git("show", "main:logo.png") == "\0theirs"


def test_land_in_advance_does_not_cover_work_that_was_left_for_review(project):
    project.add("added")
    project.covey("go", "Risky")
    project.covey("go", "Typo", "--land")
    assert project.stages() == {"added": "ready", "covey/risky": "ready", "covey/typo": "landed"}


def test_land_in_advance_for_specs_that_are_all_done_is_not_a_bare_one(project):
    project.configure(specs={"type": "markdown"})
    project.commit({"specs/api.md": "---\nstatus: done\n---\nAdd it.\n"})
    project.covey("go", "Risky")
    project.covey("go", "--specs", "api", "--land")
    project.add("added")
    project.covey("go", "--all-specs", "--land")
    assert project.stages() == {"covey/risky": "ready", "added": "landed"}


def test_land_in_advance_leaves_a_task_for_which_no_test_gate_ran(project):
    project.configure(gates={"test": "false {{CHANGE_ID}}"})
    assert "no test gate ran" in project.covey("go", "Typo", "--land", code=1).stdout
    assert project.stages() == {"covey/typo": "ready"}


def test_a_persons_uncommitted_files_are_not_committed_with_a_headless_task(project):
    project.git("worktree", "add", "-q", "-b", "mine", "../mine")
    project.write({"notes.txt": "private"}, at=project.root / "mine")
    project.add("mine")
    assert "notes.txt" in project.covey("go", "--land", code=1).stdout
    project.covey("remove", "mine")
    assert project.git("status", "--porcelain", at=project.root / "mine") == "?? notes.txt"


def test_a_nested_repository_does_not_land_as_a_pointer(project):
    project.script("a", "git init -q lib; git -C lib commit -q --allow-empty -m x")
    project.add("a")
    assert "lib is a git repository of its own" in project.covey("go", "--land", code=1).stdout


def test_removing_a_need_before_it_lands_holds_what_needs_it(project):
    project.add("a")
    project.add("b", "--needs", "a")
    project.covey("remove", "a")
    assert project.stages() == {"b": "held"}


def test_no_fix_round_is_spent_on_a_failure_that_the_base_shares(project):
    project.configure(gates={"test": "pytets"})
    project.add("a")
    assert "as it does on main" in project.covey("go", code=1).stdout
    assert len(project.calls("a")) == 1
    project.configure(gates={"test": "true"})
    project.covey("task", "retry", "a")
    project.covey("go")
    assert len(project.calls("a")) == 1
