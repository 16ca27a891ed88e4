import json

import pytest
from mcp import MCPError

from tests.rig.broker import Worker, broker_processes, item
from tests.rig.mcp import over_http, over_stdio
from tests.rig.project import BIN, until

WRITING = {"status", "intent", "ask", "send", "done", "blocked", "note", "read_mail"}
READING = {"notes", "tasks", "conflicts", "specs", "governance"}


def connect(worker, how="auto"):
    if how == "stdio":
        return over_stdio(worker.project, worker.env)
    return over_http(worker.env["COVEY_BROKER_URL"], worker.env["COVEY_TOKEN"], how)


@pytest.mark.parametrize("how", ["auto", "legacy", "stdio"])
def test_a_worker_has_its_own_tools_and_speaks_as_its_task(project, how):
    project.configure(mcp={"name": "mine"})
    a, b = Worker(project, "a"), Worker(project, "b")
    with connect(a, how) as agent:
        assert agent.client.server_info.name == "mine"
        assert agent.tools.keys() == WRITING | READING
        assert {n for n, tool in agent.tools.items() if tool.annotations.read_only_hint} == READING
        with pytest.raises(MCPError, match="no tool start"):
            agent("start", task="c")

        agent("status", text="Parsing")
        agent("intent", text="Dates", files=["a.txt:1-2"])
        mine = json.loads(agent("tasks").split("\n")[0])
        assert (mine["says"], mine["yours"]) == ("Parsing", True)
        assert mine["intent"]["files"] == ["a.txt:1-2"]

        agent("send", to="b", text="Hello")
        agent("done", text="The parser", files=["a.txt"])
        agent("blocked", text="The schema", on="b")
        got = json.loads(b.msg("read", "--json"))["messages"]
        assert [each["kind"] for each in got] == ["message", "artifact", "blocked"]
        assert {each["from"] for each in got} == {"a"}

        agent("ask", text="Which format?")
        project.covey("answer", item(project, "Which format?")["id"], "ISO")
        assert "ISO" in agent("read_mail")
        assert agent("read_mail") == "There is nothing."

        agent("note", text="Tests need TZ=UTC")
        assert "from the agent on a]\n> Tests need TZ=UTC" in agent("notes")

        assert "no task nobody" in agent("send", to="nobody", text="x", fails=True)
        assert "send takes" in agent("send", to="b", text="x", sender=":person", fails=True)
        assert "no message 1" in agent("read_mail", number=1, fails=True)


def test_a_worker_sees_its_conflicts_with_the_other_sides_lines(project):
    a, b = Worker(project, "a"), Worker(project, "b")
    with connect(a) as agent:
        assert agent("conflicts") == "No conflicts."
        for worker in (a, b):
            project.write({"a.txt": f"one\nby {worker.name}\nthree\n"}, at=worker.worktree)
            worker.hook("PostToolUse", tool_name="Edit")
        until(lambda: "by b" in agent("conflicts", task="a"))


def test_results_are_bounded_and_nothing_that_was_cut_is_lost(project):
    a, b = Worker(project, "a"), Worker(project, "b")
    for mark in "XYZ":
        b.request("POST", "/messages", {"to": "a", "text": mark * 30_000})
        b.request("POST", "/messages", {"kind": "note", "text": mark * 30_000})
    with connect(a) as agent:
        for mark in "XYZ":
            text = agent("read_mail")
            assert mark * 100 in text and ("call again" in text) == (mark != "Z")
        assert "X" * 30_000 in agent("read_mail", number=1)
        pages = [agent("notes", offset=offset) for offset in (0, 40_000, 80_000)]
        assert max(map(len, pages)) < 40_100 and "offset=80000" in pages[1]
        assert ["".join(pages).count(mark) for mark in "XYZ"] == [30_000] * 3


@pytest.mark.parametrize("how", ["auto", "legacy"])
def test_a_session_outlives_the_broker(project, how):
    with connect(Worker(project, "a"), how) as agent:
        agent("note", text="Before")
        broker = broker_processes(project)[1]
        broker.kill()
        until(lambda: not broker.is_running())
        assert "Before" in agent("notes")


def test_on_stdio_letters_are_kept_while_there_is_no_broker(project):
    a = Worker(project, "a")
    with connect(a, "stdio") as agent:
        for process in broker_processes(project):
            process.kill()
        until(lambda: not broker_processes(project))
        assert agent("note", text="Meanwhile").startswith("Kept")
        assert "does not answer" in agent("notes", fails=True)
        project.covey("status")
        until(lambda: "Meanwhile" in agent("notes"))


def test_the_sdk_is_not_loaded_before_it_is_needed(project):
    Worker(project, "a").request("GET", "/status")
    broker = broker_processes(project)[1]
    if not hasattr(broker, "memory_maps"):
        pytest.skip("this system does not list a process's libraries")
    assert not any("pydantic" in each.path for each in broker.memory_maps())


def test_a_worker_whose_agent_hides_the_token_does_not_become_an_orchestrator(project):
    hiding = ("/bin/sh", "-c", f'env -i HOME="$HOME" PATH="$PATH" {BIN}/covey mcp; exit')
    with over_stdio(project, Worker(project, "a").env, hiding) as agent:
        assert agent.tools == {}
