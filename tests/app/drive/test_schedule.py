import json

import pytest

from tests.rig.broker import Worker, item
from tests.rig.project import STUB, alive, until, wait_for_file


@pytest.fixture(autouse=True)
def gate(project):
    project.configure(gates={"test": 'if [ -e BAD ]; then echo "found BAD"; exit 1; fi'})


def spends(usd):
    """As Claude Code reports it."""
    return f"echo '{json.dumps({'type': 'result', 'total_cost_usd': usd})}'"


def test_it_says_first_how_many_tasks_it_runs_and_what_they_can_cost(project):
    first_line = project.covey("go", "One", "Two").stdout.partition("\n")[0]
    assert first_line == "2 tasks, 4 at a time; budgets stop them at $20."


def test_tasks_without_an_agent_of_their_own_share_the_pool(project):
    project.configure(agents={"other": STUB}, go={"agents": "stub:1,other:1"})
    for name, partner in ("ab", "ba"):
        project.script(name, f"{wait_for_file(project.home / 'calls' / partner)}; touch {name}")
        project.add(name)
    project.covey("go")
    assert {task["agent"] for task in project.tasks().values()} == {"stub", "other"}


def test_a_run_started_from_an_agent_uses_that_agent_unless_workers_are_fixed(project):
    project.configure(agents={"codex": STUB | {"dialect": "plain", "prompt_injection": "none"}})
    project.covey("go", "One", env={"CODEX_THREAD_ID": "1"})
    project.configure(go={"workers": "fixed"})
    project.covey("go", "Two", env={"CODEX_THREAD_ID": "1"})
    assert [task["agent"] for task in project.tasks().values()] == ["codex", "stub"]


def test_a_rate_limit_parks_the_agent_spends_no_round_and_ends_at_the_stated_time(project):
    limit = 'echo "usage limit reached|$(($(date +%s) + 3))" >&2; touch $HOME/hit; exit 1'
    project.script("a", f"[ -e $HOME/hit ] || {{ {limit}; }}; touch done")
    project.add("a")
    assert "rate limit" in project.covey("go").stdout
    (parked,) = project.events("parked")
    assert project.events("launched")[1]["time"] >= parked["until"]
    assert project.tasks()["a"]["fix_rounds"] == 0


def test_another_agent_takes_over_from_one_that_is_limited(project):
    limited = project.program("limited", "echo 'Error: 429 rate limit exceeded' >&2; exit 1")
    agents = {"first": {"command": str(limited), "headless_args": []}}
    project.configure(agents=agents, go={"agents": "first,stub"})
    project.add("a")
    project.add("b", "--agent", "first")
    go = project.spawn("go")
    until(lambda: project.stages()["a"] == "ready")
    tasks = project.tasks()
    assert (tasks["a"]["agent"], tasks["b"]["activity"], go.poll()) == ("stub", "limited", None)


def test_a_budget_counts_every_round_and_a_retry_renews_it(project):
    project.configure(agents={"stub": {"dialect": "claude"}}, go={"task_budget": {"usd": 1}})
    project.script("a", f"touch BAD; {spends(0.6)}")
    project.script("a", f"touch more$$; {spends(1.2)}", phase="fix")
    project.add("a")
    shown = project.covey("go", code=1).stdout
    assert "its budget of $1" in shown and "$1.20" in shown and len(project.calls("a")) == 2
    project.script("a", "rm BAD; touch good", phase="fix")
    project.covey("task", "retry", "a")
    project.covey("go")


def test_the_runs_budget_stops_running_workers_and_starts_no_more(project):
    project.configure(agents={"stub": {"dialect": "claude"}}, go={"budget": {"usd": 1}})
    project.script("slow", "sleep 600")
    project.script("dear", f"{wait_for_file(project.home / 'calls/slow')}; touch x; {spends(2)}")
    for name in ("slow", "dear", "last"):
        project.add(name)
    assert "stopped at its budget of $1" in project.covey("go", "-j", "2", code=1).stdout
    assert project.stages() == {"slow": "failed", "dear": "ready", "last": "queued"}
    assert not alive(project.call("slow").pid)


@pytest.mark.parametrize("how", ["adds a commit", "rewrites it"])
def test_a_rejection_holds_what_was_built_on_it_and_then_restacks_it(project, how):
    project.script("a", "touch first wrong")
    amend = "; git add -A; git commit -q --amend -m Again" if how == "rewrites it" else ""
    project.script("a", f"rm wrong; touch right{amend}", phase="fix")
    project.add("a")
    project.add("b", "--needs", "a")
    project.covey("go")
    assert "wrong" in project.files("b")
    project.covey("reject", "a", "Not so")
    project.covey("go")
    assert "held" in [event["to"] for event in project.events("stage") if event["task"] == "b"]
    assert len(project.calls("b")) == 1
    project.covey("land", "--all", "--yes")
    assert set(project.files()) == {"README.md", "a.txt", "b.txt", "first", "right"}


def test_needs_that_conflict_with_each_other_must_land_first(project):
    for name in "ab":
        project.script(name, f"echo {name} >same")
        project.script(name, "echo both >same", phase="fix")
        project.add(name)
    project.add("c", "--needs", "a", "--needs", "b")
    project.covey("go", code=1)
    assert project.stages()["c"] == "queued"
    project.covey("go", "--land")
    assert project.git("show", "c:same") == "both"


def test_tasks_can_be_added_held_and_retried_while_it_runs_detached(project):
    project.program("caffeinate", "touch $HOME/awake; exec sleep 600")
    project.script("slow", f"{wait_for_file(project.home / 'on')}; touch slow")
    project.add("slow")
    project.add("held")
    project.covey("task", "hold", "held")
    project.covey("go", "--detach", "--land")
    project.call("slow")
    project.add("late")
    project.covey("task", "retry", "held")
    until(lambda: project.stages() == {"slow": "building", "held": "landed", "late": "landed"})
    (project.home / "on").touch()
    until(lambda: project.events("run-ended"))
    assert (
        "3 landed" in project.covey("go", "--report").stdout and (project.home / "awake").exists()
    )


def test_a_supervised_worker_gets_the_gates_feedback_until_its_rounds_are_spent(project):
    project.configure(go={"fix_rounds": 1}, supervisor={"correction": {"escalate_after_cycles": 1}})
    worker = Worker(project, "a", "--supervise")

    def turn(files):
        worker.hook("UserPromptSubmit")
        project.commit(files, at=worker.worktree)
        worker.hook("Stop")

    turn({"good": ""})
    until(lambda: project.stages() == {"a": "ready"})
    turn({"BAD": ""})
    until(lambda: "found BAD" in worker.msg("read", "--all"))
    item(project, "1 fix round, and goes on")
    turn({"more": ""})
    until(lambda: project.stages() == {"a": "failed"})
    project.covey("stop")
    until(lambda: not project.processes(), "the supervisor to end")
