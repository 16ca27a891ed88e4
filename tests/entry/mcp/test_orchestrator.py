import json

import pytest

from tests.rig.broker import Worker
from tests.rig.mcp import over_http, over_stdio
from tests.rig.project import alive, until

READING = {"tasks", "conflicts", "diff", "inbox", "wait", "manual", "notes"}
READING |= {"specs", "check_specs", "governance", "learnings"}
WRITING = {"note", "read_mail", "start", "stop", "tell", "check"}


@pytest.fixture
def agent(project):
    with over_stdio(project) as agent:
        yield agent


def cursor(text):
    return int(text.rpartition("after=")[2])


@pytest.mark.parametrize("how", ["stdio", "http"])
def test_an_orchestrator_takes_a_task_as_far_as_ready_and_no_further(project, how):
    project.configure(gates={"test": "cat new.txt && grep -q good new.txt"})
    if how == "http":
        url = Worker(project, "other").env["COVEY_BROKER_URL"]
        connection = over_http(url, (project.state / "token").read_text())
    else:
        connection = over_stdio(project, mode="legacy")
    base = project.git("rev-parse", "main")
    with connection as agent:
        assert agent.tools.keys() == READING | WRITING
        assert {n for n, tool in agent.tools.items() if tool.annotations.read_only_hint} == READING

        assert agent("start", task="a", prompt="Add $(it)").startswith("started a")
        call, worktree = project.call("a"), project.worktree("a")
        assert call.prompt.endswith("Add $(it)")
        assert agent("tell", task="a", text="Be brief") == "queued a"
        mail = project.covey("msg", "read", env=call.env).stdout
        assert "from the user's orchestrating agent]\n> Be brief" in mail
        project.covey("msg", "send", ":orchestrator", "Will do", env=call.env)
        assert "from the agent on a]\n> Will do" in agent("read_mail")

        project.write({"new.txt": "bad\n"}, at=worktree)
        assert "+bad" in agent("diff", task="a")
        project.commit({"new.txt": "bad\n"}, at=worktree)
        assert "failed test: cat new.txt" in agent("check", task="a")
        project.commit({"new.txt": "good\n"}, at=worktree)
        assert "a is ready" in agent("check", task="a")
        assert "covey land a" in agent("inbox")

        agent("stop", task="a")
        assert not alive(call.pid)
        assert json.loads(agent("tasks").split("\n")[-1])["activity"] == "stopped"
    assert project.git("rev-parse", "main") == base


def test_settings_and_trust_are_those_of_the_moment_of_each_call(project, agent):
    agent("start", task="a")
    project.commit({"new.txt": "x"}, at=project.worktree("a"))
    project.write({".covey/config.toml": '[gates]\ntest = "touch $HOME/ran"\n'})
    for tool, more in {"start": {}, "check": {}, "stop": {}, "tell": {"text": "x"}}.items():
        assert "covey trust" in agent(tool, task="a", **more, fails=True)
    assert '"name":"a"' in agent("tasks") and not (project.home / "ran").exists()
    project.covey("trust", "--yes")
    agent("check", task="a")
    assert (project.home / "ran").exists()


def test_a_yes_from_the_orchestrator_answers_no_prompt(project, agent):
    hook, _ = Worker(project, "a").ask("rm -rf build")
    assert agent("tell", task="a", text="yes") == "queued a"
    assert "rm -rf build" in agent("inbox") and hook.poll() is None
    hook.kill()
    hook.wait()


def test_waiting_misses_no_event_and_holds_up_no_other_call(project, agent):
    after = cursor(agent("wait", seconds=0))
    waiting = agent.begin("wait", after=after, types=["stage"])
    agent("note", text="Not a stage")
    assert not waiting.done()
    project.add("a")
    project.add("b")
    first = waiting.result().content[0].text
    rest = agent("wait", after=cursor(first), types=["stage"], seconds=0)
    events = [json.loads(line) for line in f"{first}\n{rest}".split("\n") if line.startswith("{")]
    assert [event["task"] for event in events] == ["a", "b"]
    assert "no task nobody" in agent("wait", task="nobody", fails=True)


def test_a_check_that_is_cancelled_ends_its_gate(project, agent):
    project.configure(gates={"test": "echo $$ >$HOME/gate; exec sleep 600"})
    project.commit({"new.txt": "x"}, at=project.start("a"))
    checking, file = agent.begin("check", task="a"), project.home / "gate"
    pid = until(lambda: file.exists() and file.read_text().strip())
    checking.cancel()
    until(lambda: not alive(pid))


def test_a_long_diff_comes_in_pages_and_odd_bytes_stay_text(project, agent):
    text = "".join(f"line {number}\n" for number in range(5000)).encode()
    project.commit({"new.txt": text + b"\x1b[31m\xff\n"}, at=project.start("a"))
    first, second = agent("diff", task="a"), agent("diff", task="a", offset=40_000)
    assert first.endswith("offset=40000.)") and "line 4999" not in first
    assert "line 4999" in second and "\x1b" not in second


def test_conflicts_are_found_without_a_broker(project, agent):
    project.configure(broker={"enabled": False})
    for name in "ab":
        project.write({"a.txt": f"by {name}\n"}, at=project.start(name))
    assert json.loads(agent("conflicts"))["between"] == ["a", "b"]


def test_the_manual_serves_its_pages_and_no_other_file(agent):
    assert "\nlanding: " in agent("manual")
    assert agent("manual", page="architecture").startswith("# Architecture")
    assert "no page" in agent("manual", page="../README", fails=True)
