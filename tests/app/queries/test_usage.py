import json

import pytest

from tests.rig.judges import says, verdicts
from tests.rig.project import STUB


def spends(usd, text="Done"):
    """As Claude Code reports it."""
    events = [
        {"type": "system", "subtype": "init", "session_id": "s", "model": "m1"},
        {"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}},
        {
            "type": "result",
            "total_cost_usd": usd,
            "modelUsage": {"m1": {"inputTokens": 1000, "outputTokens": 10}},
        },
    ]
    return "".join(says(json.dumps(event)) for event in events)


@pytest.fixture(autouse=True)
def metered(project):
    gates = {"test": "true", "judges": ["review"]}
    project.configure(agents={"stub": STUB | {"dialect": "claude"}}, gates=gates)


def add(project, name, build, judge):
    project.add(name)
    project.script(name, f"touch {name}.new\n{spends(build)}")
    project.script(name, judge, "judge")


def test_every_run_counts_by_task_phase_agent_and_model_also_once_removed(project):
    assert "No agent has run" in project.covey("usage").stdout
    add(project, "a", 1, spends(0.25, verdicts()))
    add(project, "b", 2, spends(0.5, verdicts()))
    project.covey("go", "--land")
    project.covey("remove", "b")

    def costs(by, *tasks):
        rows = project.json("usage", "--by", by, *tasks)["rows"]
        return [(*(row[each] for each in by.split(",")), row["usd"]) for row in rows]

    assert costs("task") == [("b", 2.5), ("a", 1.25)]
    assert costs("phase", "b") == [("build", 2), ("judge", 0.5)]
    assert costs("agent,model") == [("stub", "m1", 3.75)]
    total = project.covey("usage").stdout.splitlines()[-1]
    assert total.split() == ["total", "4", "4,000", "40", "$3.75"]
    assert "did you mean phase" in project.covey("usage", "--by", "fase", code=2).stderr
    assert "no task c" in project.covey("usage", "c", code=1).stderr


def test_a_judge_that_spends_the_budget_is_not_run_again(project):
    project.configure(go={"task_budget": {"usd": 3}})
    add(project, "a", 1, spends(2, "No verdict"))
    project.covey("go", code=1)
    assert "budget of $3" in project.tasks()["a"]["reason"]
    assert len(project.events("consulted")) == 1
