import os
import shlex
import signal

import pytest

from tests.rig.clis import wire_up
from tests.rig.crashes import crash_at
from tests.rig.model import Write
from tests.rig.project import BIN, until, wait_for_file

RUN = 'for f in {files}; do sh "$f" || exit; done'
TESTS = "mkdir -p tests; echo 'test -e built' >tests/a.sh"


def plan(tests=("tests/a.sh",), code="built"):
    files = ", ".join(f"`{name}`" for name in tests)
    return (
        f"---\ntask: a\nfiles: [{', '.join([*tests, code])}]\nverify: make\n---\n"
        "| # | Task | Covers | Files | Wave | Check |\n|-|-|-|-|-|-|\n"
        f"| 1 | Test | it | {files} | 1 | fails |\n| 2 | Build | it | `{code}` | 2 | passes |\n"
    )


def writes(text):
    return f'mkdir -p plans; printf %s {shlex.quote(text)} >"plans/$COVEY_TASK.md"'


def phases(project, task="a"):
    return [call.env["COVEY_PHASE"] for call in project.calls(task)]


@pytest.fixture(autouse=True)
def flow(project):
    project.configure(gates={"test": "true", "judges": []}, spec_tests={"tests/*.sh": {"run": RUN}})
    project.script("a", writes(plan()), phase="plan")
    project.script("a", TESTS, phase="spec-tests")
    project.script("a", "touch built")


@pytest.mark.parametrize(("kind", "conversations"), [("phases", 3), ("goal", 1)])
def test_a_task_is_planned_tested_and_built(project, kind, conversations):
    project.configure(go={"flow": kind} if kind == "goal" else {})
    project.add("a")
    project.covey("go", "--land")
    assert phases(project) == ["plan", "spec-tests", "build"]
    assert len({call.args[2] for call in project.calls("a")}) == conversations
    assert not any("interrupted" in call.prompt for call in project.calls("a"))
    log = project.git("log", "--reverse", "--format=", "--name-only", "main^..main^2")
    assert log.split() == ["plans/a.md", "tests/a.sh", "built"]
    assert [event["gate"] for event in project.events("gate")] == ["red", "test", "spec-tests"]
    stages = [event["to"] for event in project.events("stage")]
    assert " ".join(stages) == "queued planning building checking ready approved landed"


def test_the_example_in_the_prompt_is_a_sound_plan(project):
    project.configure(spec_tests={"tests/*.py": {"run": "test -e built # {files}"}})
    example = """sed -n '/^```markdown/,/^```$/p' "$call/prompt" | grep -v '```' >plans/a.md"""
    project.script("a", f"mkdir plans; {example}", phase="plan")
    project.script("a", "mkdir tests; touch tests/test_cart.py", phase="spec-tests")
    project.add("a")
    project.covey("go")
    assert phases(project) == ["plan", "spec-tests", "build"]


def test_direct_skips_the_steps_and_phases_without_runners_only_plans(project):
    project.configure(go={"flow": "direct"})
    project.add("b")
    project.covey("go")
    del project._settings["spec_tests"]
    project.configure(go={"flow": "phases"})
    project.add("a")
    project.covey("go")
    assert (phases(project, "b"), phases(project)) == (["build"], ["plan", "build"])


def test_a_bad_plan_gets_two_repairs_and_a_person_can_mend_it(project):
    project.script("a", writes(plan() + "\nTODO\n"), phase="plan")
    project.add("a")
    assert "after 2 repair rounds" in project.covey("go", code=1).stdout
    first, repair, _ = project.calls("a")
    assert "plans/a.md:11: P5" in repair.prompt and repair.args[1:] == ["--resume", first.args[2]]
    assert "not got past its plan" in project.covey("approve", "a", code=1).stderr
    project.commit({"plans/a.md": plan()}, at=project.worktree("a"))
    project.covey("task", "retry", "a")
    project.covey("go", "--land")
    assert phases(project) == ["plan"] * 3 + ["spec-tests", "build"]


@pytest.mark.parametrize(
    ("first", "told"),
    [
        (f"{TESTS}; echo true >tests/b.sh", "tests/b.sh: it passes"),
        (TESTS, "tests/b.sh: it is in wave 1, but holds no new test"),
        (f"{TESTS}; cp tests/a.sh tests/b.sh; touch built", "built: not part of this step"),
        (f"{TESTS}; touch refused", "a git hook refused"),
    ],
)
def test_spec_tests_come_alone_and_each_file_must_fail(project, first, told):
    project.hook("pre-commit", "test ! -e refused")
    project.script("a", writes(plan(["tests/a.sh", "tests/b.sh"])), phase="plan")
    repair = "rm -f built refused; cp tests/a.sh tests/b.sh"
    project.script("a", f"if [ -e tests ]; then {repair}; else {first}; fi", phase="spec-tests")
    project.add("a")
    project.covey("go")
    assert phases(project) == ["plan", "spec-tests", "spec-tests", "build"]
    assert told in project.calls("a")[2].prompt and "a.sh:" not in project.calls("a")[2].prompt


@pytest.mark.parametrize(
    ("run", "said"),
    [
        ("absent {files}", "127"),
        ("sleep 60", "timed out"),
        ("python -m absent {files}", "No module named absent"),
        ("python -m pytest --absent {files}", "status 4"),
        ("python -m pytest tests # {files}", "status 5"),
    ],
)
def test_a_runner_that_cannot_start_is_an_error_and_costs_no_agent_run(project, run, said):
    project.configure(
        spec_tests={"tests/*.sh": {"run": run}}, gates={"timeout": "1s" if "sleep" in run else "1m"}
    )
    project.add("a")
    assert said in project.covey("go", code=1).stdout
    project.configure(spec_tests={"tests/*.sh": {"run": RUN}}, gates={"timeout": "1m"})
    project.covey("task", "retry", "a")
    project.covey("go")
    assert phases(project) == ["plan", "spec-tests", "build"]


def test_red_runs_go_side_by_side_on_their_own_ports(project):
    meet = 'touch $HOME/port$PORT; until [ "$(ls $HOME/port* | wc -l)" -ge 2 ]; do sleep .02; done'
    project.configure(
        spec_tests={"tests/*.sh": {"run": f"{meet}; {RUN}", "localhost": True}},
        gates={"jobs": 2, "timeout": "30s"},
        worktree={"ports": {"base": 21000, "vars": ["PORT"]}},
    )
    project.script("a", writes(plan(["tests/a.sh", "tests/b $(c).sh"])), phase="plan")
    project.script("a", f"{TESTS}; cp tests/a.sh 'tests/b $(c).sh'", phase="spec-tests")
    project.add("a")
    project.covey("go")


@pytest.mark.parametrize(
    "weaken",
    [
        "echo true >tests/a.sh",
        "rm tests/a.sh",
        "sed -i.bak /built/d tests/old.sh",
        "echo true >tests/a.sh; git commit -qa --amend --no-edit",
    ],
)
def test_an_agent_that_weakens_a_frozen_test_gets_nothing_landed(project, weaken):
    base = project.commit({"tests/old.sh": "true\n"})
    project.configure(go={"fix_rounds": 1})
    project.script("a", writes(plan(["tests/a.sh", "tests/old.sh"])), phase="plan")
    project.script("a", f"{TESTS}; cat tests/a.sh >>tests/old.sh", phase="spec-tests")
    project.script("a", f"touch built; {weaken}")
    project.add("a")
    assert "no longer as frozen" in project.covey("go", "--land", code=1).stdout
    assert "no longer as frozen" in project.covey("land", "a", code=1).stderr
    assert project.git("rev-parse", "main") == base


def test_a_build_that_leaves_the_spec_tests_red_gets_a_fix_round(project):
    project.script("a", "touch other")
    project.script("a", "touch built", phase="fix")
    project.add("a")
    project.covey("go", "--land")
    assert "the spec-tests gate" in project.calls("a")[3].prompt


def test_plans_that_name_one_file_are_not_built_at_once(project):
    for name in "ab":
        project.script(name, writes(plan([f"tests/{name}.sh"])), phase="plan")
        project.script(name, TESTS.replace("a.sh", f"{name}.sh"), phase="spec-tests")
        project.script(name, "mkdir $HOME/busy || exit 1; sleep 1; touch built; rmdir $HOME/busy")
        project.add(name)
    project.covey("go")


@pytest.mark.parametrize("step", ["plan", "spec-tests", "red", "build"])
def test_go_is_killed_in_a_step_and_none_is_paid_for_twice(project, step):
    pause = f"touch $HOME/reached; {wait_for_file(project.home / 'on')}"
    if step == "red":
        project.configure(spec_tests={"tests/*.sh": {"run": f"{pause}; {RUN}"}})
    else:
        script = (project.home / "scripts" / f"a.{step}").read_text()
        project.script("a", f"{pause}; {script}", phase=step)
    project.add("a")
    go = project.spawn("go", "--land")
    until((project.home / "reached").exists)
    os.kill(go.pid, signal.SIGKILL)
    go.wait()
    (project.home / "on").touch()
    project.covey("go", "--land")
    assert phases(project) == ["plan", "spec-tests", "build"] and "built" in project.files()


def test_go_is_killed_in_a_fix_round_and_that_is_not_paid_for_twice(project):
    project.script("a", "touch other")
    project.script("a", f"{wait_for_file(project.home / 'on')}; touch built", phase="fix")
    project.add("a")
    go = project.spawn("go", "--land")
    project.call("a", 3)
    os.kill(go.pid, signal.SIGKILL)
    go.wait()
    (project.home / "on").touch()
    project.covey("go", "--land")
    assert phases(project) == ["plan", "spec-tests", "build", "fix"] and "built" in project.files()


def test_go_is_killed_again_and_again_between_the_steps(project):
    project.add("a")
    step = 1
    while crash_at(project, step, "go"):
        step += 1
    assert step > 5 and project.stages() == {"a": "ready"}
    assert phases(project) == ["plan", "spec-tests", "build"]


@pytest.mark.parametrize(("agent", "kind"), [("claude", "goal"), ("codex", "phases")])
def test_a_real_agent_goes_through_the_steps(project, model, agent, kind):
    project.env |= wire_up(agent, project.home, model, project.path)
    project.env["PATH"] = f"{BIN}:{project.env['PATH']}"
    project.configure(go={"flow": kind})
    model.on("Plan the task", Write("plans/a.md", plan() + "\nTODO\n"))
    model.on("cannot be accepted", Write("plans/a.md", plan()))
    model.on("Write wave 1", Write("tests/a.sh", "test -e built\n"))
    model.on("Build the task", Write("built", "yes\n"))
    project.add("a", "--agent", agent)
    project.covey("go", "--land")
    assert {"plans/a.md", "tests/a.sh", "built"} <= set(project.files())


@pytest.mark.parametrize(
    ("step", "stop"), [("plan", "task hold a"), ("build", "stop a"), ("spec-tests", "stop")]
)
def test_a_step_that_ended_with_no_go_is_kept_by_a_stop(project, step, stop):
    script = (project.home / "scripts" / f"a.{step}").read_text()
    project.script("a", f"{wait_for_file(project.home / 'on')}; {script}", phase=step)
    project.add("a")
    go = project.spawn("go")
    until(lambda: step in phases(project))
    os.kill(go.pid, signal.SIGKILL)
    go.wait()
    (project.home / "on").touch()
    until(lambda: project.tasks()["a"]["activity"] == "stopped")
    project.covey(*stop.split())
    assert "not collected yet" in project.covey("check", "a", code=1).stderr
    if stop != "stop":
        project.covey("task", "retry", "a")
    project.covey("go")
    assert phases(project) == ["plan", "spec-tests", "build"] and project.stages() == {"a": "ready"}


def test_a_stacked_task_may_add_to_its_needs_frozen_tests_but_not_weaken_them(project):
    project.configure(go={"fix_rounds": 0})
    project.add("a")
    project.script("b", writes(plan(code="more")), phase="plan")
    project.script("b", "echo 'test -e more' >>tests/a.sh", phase="spec-tests")
    project.script("b", "touch more")
    project.add("b", "--needs", "a")
    project.covey("go")
    project.configure(go={"flow": "direct"})
    project.script("c", "sed -i /built/d tests/a.sh")
    project.add("c", "--needs", "b")
    assert "of a task that it builds on" in project.covey("go", code=1).stdout
    assert project.stages() == {"a": "ready", "b": "ready", "c": "failed"}


def test_claude_is_allowed_its_runners_and_the_gates_of_its_change(project):
    project.program("claude", 'for a; do echo "$a"; [ -f "$a" ] && cat "$a"; done >>~/args; exit 1')
    project.commit({"specs/001-x/tasks.md": "## Phase 1: All\n- [ ] T001 [P] Do it\n"})
    project.configure(gates={"spec": "validate {{CHANGE_ID}}"})
    project.configure(spec_tests={"tests/*.py": {"run": "python -m pytest {files}"}})
    project.configure(default_agent="claude")
    project.covey("go", "--all-specs", "--specs-format", "speckit", code=1)
    told = (project.home / "args").read_text()
    assert "Bash(python -m pytest" in told and "Bash(validate 001-x" in told
    assert "`validate 001-x`" in told and "CHANGE_ID" not in told


def test_no_fix_round_is_spent_on_a_gate_of_the_change_that_the_base_fails_too(project):
    project.commit({"specs/001-x/tasks.md": "## Phase 1: All\n- [ ] T001 [P] Do it\n"})
    project.configure(gates={"spec": "false {{CHANGE_ID}}"}, go={"flow": "direct"})
    done = project.covey("go", "--all-specs", "--specs-format", "speckit", code=1)
    assert "as it does on main" in done.stdout
