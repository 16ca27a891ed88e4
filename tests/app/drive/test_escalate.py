import os
import signal

import pytest

from tests.rig.judges import calls_in, says
from tests.rig.project import STUB, alive, until, wait_for_file

ANSWERS = says('{"answer": "Use tabs"}')


def asking(project, orchestrator, name="a", then=""):
    project.add(name)
    project.script(name, f"covey msg ask 'Tabs or spaces?'; touch {name}.new\n{then}")
    project.script(name, orchestrator, "escalation")


def waiting(project):
    return [item["kind"] for item in project.json("inbox")["items"]]


def test_its_answer_reaches_the_worker_and_closes_the_item(project):
    project.configure(
        supervisor={"agent": "boss"}, agents={"boss": STUB | {"env": {"WHO": "boss"}}}
    )
    asking(project, ANSWERS, then="until covey msg read | grep -B2 'Use tabs' >mail; do :; done")
    project.covey("go")
    assert "orchestrating agent" in project.git("show", "a:mail")
    (call,) = calls_in(project, "a", "escalation")
    assert "Tabs or spaces?" in call.prompt and call.env["WHO"] == "boss"
    assert waiting(project) == ["approval"]


@pytest.mark.parametrize(
    ("orchestrator", "why"),
    [
        (says('{"decline": "It is taste"}'), "It is taste"),
        ("exit 1", "status 1"),
        ("sleep 600", "timed out"),
    ],
)
def test_otherwise_the_item_stays_for_the_person_and_is_not_sent_again(project, orchestrator, why):
    project.configure(supervisor={"escalation": {"timeout_seconds": 2}})
    asking(project, orchestrator)
    project.covey("go")
    project.covey("go", "Something else")
    (event,) = project.events("escalated")
    assert event["outcome"] == "left" and why in event["text"]
    assert len(calls_in(project, "a", "escalation")) == 1 and "question" in waiting(project)


def test_it_can_be_turned_off(project):
    project.configure(supervisor={"escalation": {"enabled": False}})
    asking(project, ANSWERS)
    project.covey("go")
    assert not calls_in(project, "a", "escalation")


def test_a_person_who_answers_first_ends_it(project):
    asking(project, "sleep 600")
    go = project.spawn("go")
    (call,) = until(lambda: calls_in(project, "a", "escalation"))
    project.covey("answer", "a", "Spaces")
    assert go.wait() == 0 and not alive(call.pid)


def test_one_runs_at_a_time_and_is_adopted_after_a_crash(project):
    wait = wait_for_file(project.home / "on")
    for name in "ab":
        asking(project, f"mkdir ~/one || exit 1; {wait}; rmdir ~/one\n{ANSWERS}", name)
    go = project.spawn("go")
    until(lambda: len(project.events("inbox")) == 2 and (project.home / "one").exists())
    os.killpg(go.pid, signal.SIGKILL)
    go.wait()
    (project.home / "on").touch()
    project.covey("go")
    assert [event["outcome"] for event in project.events("escalated")] == ["answered"] * 2
    assert len(project.events("consulted")) == 2
