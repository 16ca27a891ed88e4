import os
import signal
import time
from pathlib import Path

import pytest

from tests.rig.judges import PASSES, calls_in, says, verdicts
from tests.rig.project import STUB, alive, until, wait_for_file
from tests.rig.sandbox import with_sandbox


@pytest.fixture(autouse=True)
def judged(project):
    project.configure(gates={"test": "true", "judges": ["review", "audit"]})


def add(project, name="a", judge=PASSES, **more):
    project.add(name, **more)
    project.script(name, judge, "judge")


def judge_call(project, name="a"):
    return until(lambda: calls_in(project, name), "the judge")[0]


def test_a_judge_reads_the_exact_commit_from_beside_it_in_a_fresh_conversation(project):
    project.configure(agents={"stub": {"permission_args": {"manual": ["--read-only"]}}})
    look = 'pwd; git -C "$COVEY_WORKTREE" rev-parse HEAD; cat checkout/a.txt; covey approve a'
    add(project, judge=f"({look}) >~/seen 2>&1\n{PASSES}", prompt="Say {diff} twice")
    project.covey("go", "--land")

    build, judge = project.calls("a")
    room, head, text, refusal = (project.home / "seen").read_text().split("\n")[:4]
    assert (head, text) == (project.git("rev-parse", "a"), "a") and "a worker may only" in refusal
    assert not Path(room).is_relative_to(project.path) and not Path(room).exists()
    assert "rooms" not in project.git("worktree", "list")
    assert "--read-only" in judge.args and judge.args[-1] != build.args[-1]
    assert not {"COVEY_BROKER_URL", "COVEY_HOOK", "COVEY_SPOOL"} & set(judge.env)
    assert "Say {diff} twice" in judge.prompt and "-three\n+a" in judge.prompt
    assert "judges (review, audit)" in project.covey("logs", "a").stdout
    assert project.stages() == {"a": "landed"}


def test_findings_go_to_the_author_and_the_repair_is_judged_again(project):
    block = says(verdicts(audit=[{"text": "It logs the key", "file": "a.txt", "line": 1}]))
    add(project, judge=f"if [ -e checkout/fixed ]; then {PASSES} else {block} fi")
    project.script("a", "touch fixed", "fix")
    project.covey("go")
    assert "- [block] a.txt:1: It logs the key" in calls_in(project, "a", "fix")[0].prompt
    assert len(calls_in(project, "a")) == 2 and project.stages() == {"a": "ready"}


def test_a_verdict_is_paid_for_once_and_a_block_outlasts_the_base(project):
    add(project, judge=says(verdicts(review=["Wrong"])))
    project.covey("go", code=1)
    assert "the review judge blocked it: Wrong after 3 fix" in project.tasks()["a"]["reason"]
    assert len(calls_in(project, "a")) == 1
    project.commit({"other": "x"})
    project.script("a", PASSES, "judge")
    project.covey("check", "a", code=1)
    assert len(calls_in(project, "a")) == 1


@pytest.mark.parametrize(
    ("judge", "why"),
    [
        ("true", "does not end with a line of JSON"),
        ('cat "$call/prompt"', "does not end with a line of JSON"),
        ("cat checkout/verdict.json; echo Hm", "does not end with a line of JSON"),
        (f"{PASSES} exit 3", "exited with status 3"),
        (f"touch checkout/x; rm checkout/x; {PASSES}", "changed the checkout"),
    ],
)
def test_an_author_that_prints_and_commits_its_own_pass_lands_nothing(project, judge, why):
    add(project, judge=judge)
    project.script("a", f"({PASSES}) | tee verdict.json; git add -A; git commit -qF verdict.json")
    project.covey("go", "--land", code=1)
    task = project.tasks()["a"]
    assert task["stage"] == "failed" and why in task["reason"] and task["fix_rounds"] == 0
    assert len(calls_in(project, "a")) == 2 and "verdict.json" not in project.files()


def test_one_unreadable_reply_is_made_up_for_by_the_rerun(project):
    add(project, judge=f"[ -e ~/once ] && {PASSES} touch ~/once")
    project.covey("go")


def test_the_rules_come_from_the_base_and_the_commits_instructions_are_inert(project):
    rules = {
        "adr/1.md": "Old\n",
        "adr/deep/2.md": "Two\n",
        ".specify/memory/constitution.md": "C\n",
    }
    project.commit(rules)
    project.configure(
        governance={"adr": "adr", "dod": "nowhere.md"},
        specs={"type": "speckit", "dir": ".specify/specs"},
        stack="python",
    )
    look = "cat governance/adr/1.md governance/adr/deep/* governance/constitution/*; ls -A checkout"
    add(project, judge=f"({look}; tail -1 change.diff) >~/seen\n{PASSES}")
    project.script("a", "echo New >adr/1.md; mkdir .claude; touch .claude/x CLAUDE.md; seq 9000 >z")
    said = project.covey("go")
    seen = (project.home / "seen").read_text().split()
    assert seen[:3] == ["Old", "Two", "C"] and seen[-1] == "+9000"
    assert {"CLAUDE.md.inert", ".claude.inert"} <= set(seen) and "CLAUDE.md" not in seen
    assert "governance.dod names nothing" in said.stdout + said.stderr
    prompt = judge_call(project).prompt
    assert "pyproject.toml" in prompt and "+9000" not in prompt


def test_an_interactive_task_is_judged_by_the_judge_agent_or_says_that_it_is_not(project):
    project.configure(agents={"chat": STUB | {"headless_capable": False}})
    project.commit({"new": "x"}, at=project.start("a", "--agent", "chat"))
    assert "checked without judges" in project.covey("check", "a").stderr
    project.configure(gates={"judge_agent": "chat"})
    assert "no judge can run" in project.covey("check", "a", code=1).stdout
    project.configure(gates={"judge_agent": "stub"})
    project.script("a", PASSES, "judge")
    assert "✓ audit judged by stub" in project.covey("check", "a").stdout


def test_a_rate_limit_waits_and_spends_no_round_and_a_lost_login_says_so(project):
    limit = 'echo "usage limit reached|$(($(date +%s) + 1))"; exit 1'
    add(project, judge=f"[ -e ~/once ] || {{ touch ~/once; {limit}; }}\n{PASSES}")
    project.covey("go")
    assert len(project.events("parked")) == 1 and project.tasks()["a"]["fix_rounds"] == 0
    add(project, "b", judge="echo 'Not logged in' >&2; exit 1")
    project.covey("go", code=1)
    assert "judge stub is not logged in" in project.tasks()["b"]["reason"]
    assert len(calls_in(project, "b")) == 1


@pytest.mark.parametrize("finished", [False, True])
def test_a_judge_that_outlives_a_killed_go_is_not_paid_for_twice(project, finished):
    add(project, judge=f"{wait_for_file(project.home / 'on')}\n{PASSES}")
    go = project.spawn("go")
    pid = judge_call(project).pid
    os.killpg(go.pid, signal.SIGKILL)
    go.wait()
    project.commit({"other": "x"})
    go = None if finished else project.spawn("go")
    if go:
        until(lambda: go.stdout.readline(), "the second go")
    (project.home / "on").touch()
    until(lambda: not alive(pid))
    assert (go or project.spawn("go")).wait() == 0
    assert len(calls_in(project, "a")) == 1 and project.stages() == {"a": "ready"}


@pytest.mark.parametrize("which", [(), ("a",)])
def test_stop_ends_the_judge(project, which):
    add(project, judge="sleep 600")
    go = project.spawn("go")
    pid = judge_call(project).pid
    project.covey("stop", *which)
    go.wait()
    assert not alive(pid) and len(calls_in(project, "a")) == 1
    assert not list(project.state.glob("rooms/*"))


def test_judges_hold_no_slot_and_no_gate_checkout_but_are_capped(project):
    project.configure(go={"jobs": 1})
    wait = wait_for_file(project.home / "on")
    for name in "ab":
        add(project, name, f"mkdir ~/one || touch ~/both; {wait}; rmdir ~/one\n{PASSES}")
    go = project.spawn("go")
    judge_call(project)
    until(lambda: len(project.events("gate")) == 2, "the other task's gate")
    time.sleep(0.5)  # For a second judge to start, if it wrongly could.
    (project.home / "on").touch()
    assert go.wait() == 0 and not (project.home / "both").exists()


def test_the_audit_is_given_the_scan_and_the_rebuild(project):
    entry = '"node_modules/{0}": {{"version": "1", "resolved": "https://{0}.example/x"}}'.format
    lock = lambda *names: '{"packages": {' + ",".join(map(entry, names)) + "}}"  # noqa: E731
    project.commit({"package-lock.json": lock("old")})
    chain = {
        "build_command": "echo 1 >same; echo 1 >other",
        "artifacts": ["same", "other", "stale"],
    }
    project.configure(audit={"supply_chain": chain})
    add(project)
    edits = (
        f"echo '{lock('old', 'new')}' >package-lock.json; echo 1 >same; echo 2 | tee other stale"
    )
    project.script("a", edits)
    project.covey("go")
    prompt = judge_call(project).prompt
    for line in (
        "package-lock.json: adds new 1",
        "new 1 comes from new.example, which is not a known registry",
        "from the base's lockfiles: old.example",
        "same is byte for byte",
        "other DIFFERS",
        "stale is committed, but",
        "No advisory lookup was made",
    ):
        assert line in prompt
    assert "old 1 has no hash" not in prompt


def test_in_the_sandbox_it_can_read_the_checkout_and_cannot_write_it(project):
    with_sandbox(project)
    look = "grep -q a checkout/a.txt && git -C checkout log -1 && ! touch checkout/x"
    add(project, judge=f"{look} && {PASSES}")
    project.covey("go", "--land")


@pytest.mark.parametrize("command", ["stop", "stop a", "remove a --force"])
def test_a_judge_that_a_killed_go_left_is_ended_too(project, command):
    add(project, judge="sleep 600")
    go = project.spawn("go")
    pid = judge_call(project).pid
    os.killpg(go.pid, signal.SIGKILL)
    go.wait()
    project.covey(*command.split())
    assert not alive(pid) and not list(project.state.glob("rooms/*"))


def test_a_task_from_spec_kit_is_judged_by_the_constitution_whatever_the_setting(project):
    tasks = "## Phase 1: All\n- [ ] T001 [P] Do it\n"
    project.commit({".specify/memory/constitution.md": "C\n", "specs/001-x/tasks.md": tasks})
    project.script("covey/001-x-T001", PASSES, "judge")
    project.covey("go", "--all-specs", "--specs-format", "speckit")
    assert "governance/constitution/" in judge_call(project, "covey/001-x-T001").prompt


def test_a_judge_that_plants_a_hook_raises_the_alarm(project):
    add(project, judge=f"cp /bin/true '{project.path}/.git/hooks/pre-push'\n{PASSES}")
    project.covey("go", "--land", code=1)
    task = project.tasks()["a"]
    assert task["stage"] == "held" and "pre-push" in task["reason"]
