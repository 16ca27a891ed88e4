import socket
import threading

import pytest

from tests.rig.broker import Worker, broker_processes, request
from tests.rig.project import BIN, Project, until


@pytest.fixture
def worker(project):
    return Worker(project, "a")


def test_no_token_a_foreign_origin_and_a_foreign_host_are_refused(project, worker):
    url = worker.env["COVEY_BROKER_URL"]
    assert worker.request("GET", "/status")[1]["tasks"][0]["name"] == "a"
    assert request(url, "GET", "/status", (project.state / "token").read_text())[0] == 200
    assert [request(url, "GET", "/status", token)[0] for token in (None, "wrong")] == [401, 401]
    for header in ({"Origin": "https://example.com"}, {"Origin": "null"}, {"Host": "example.com"}):
        assert worker.request("GET", "/status", headers=header)[0] == 403


def test_a_workers_token_lasts_one_launch(project, worker):
    project.start("other")
    project.covey("stop", "a")
    project.start("a")
    assert worker.request("GET", "/status")[0] == 401


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"{", 400),
        ({"text": "x", "to": "a", "from": ":person"}, 400),
        ({"kind": "note", "text": "x" * 40_000}, 400),
        ({"text": "x", "to": "nobody"}, 409),
        (b" " * (9 << 20), 413),
    ],
    ids=["broken", "forged sender", "long", "unknown task", "huge"],
)
def test_a_bad_message_is_refused_with_its_cause(worker, body, status):
    code, reply = worker.request("POST", "/messages", body)
    assert code == status and reply["error"]


def test_a_message_that_is_sent_again_is_stored_once(worker):
    letter = {"kind": "note", "text": "Once", "id": "same"}
    assert worker.request("POST", "/messages", letter) == worker.request(
        "POST", "/messages", letter
    )


def test_a_wait_for_events_ends_with_the_first(project, worker):
    worker.becomes("unknown")
    last, replies = project.events()[-1]["seq"], []
    waiter = threading.Thread(
        target=lambda: replies.append(worker.request("GET", f"/events?after={last}&wait=50"))
    )
    waiter.start()
    project.add("b")
    waiter.join()
    assert replies[0][1]["events"][0]["task"] == "b"


def test_two_repositories_never_collide(project, worker, tmp_path):
    (tmp_path / "second").mkdir()
    with Project(tmp_path / "second") as second:
        url = Worker(second, "a").env["COVEY_BROKER_URL"]
        assert url != worker.env["COVEY_BROKER_URL"]
        assert request(url, "GET", "/status", worker.env["COVEY_TOKEN"])[0] == 401


def test_a_port_that_is_taken_is_named_and_nothing_is_left(project):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        project.configure(broker={"port": taken.getsockname()[1]})
        assert "[broker] port" in project.covey("start", "a", code=2).stderr
    assert project.tasks() == {}


def test_it_takes_up_new_settings_on_the_same_port_and_goes_when_nothing_runs(project, worker):
    worker.request("GET", "/status")
    first = broker_processes(project)[1]
    project.configure(mcp={"name": "other"})
    until(lambda: not first.is_running())
    assert worker.request("GET", "/status")[0] == 200
    project.tmux("kill-server")
    until(lambda: not broker_processes(project))


def test_the_hook_never_fails_an_agent(project, worker):
    for env, payload in [
        ({}, "{}"),
        (worker.env, "not json"),
        (worker.env | {"COVEY_TOKEN": ""}, ""),
    ]:
        done = project.run(BIN / "covey-hook", env=env, stdin=payload)
        assert done.stdout == done.stderr == ""
