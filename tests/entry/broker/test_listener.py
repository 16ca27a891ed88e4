import http.client
import shutil
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import covey
from tests.rig.broker import Worker, broker_processes, request
from tests.rig.project import need, until


def notes(worker):
    return [each["text"] for each in worker.request("GET", "/notes")[1]["messages"]]


def test_a_caller_that_floods_is_refused_alone_and_only_for_a_while(project):
    a, b = Worker(project, "a"), Worker(project, "b")
    headers = {"Authorization": f"Bearer {a.env['COVEY_TOKEN']}"}
    with closing(http.client.HTTPConnection(urlsplit(a.env["COVEY_BROKER_URL"]).netloc)) as line:
        for _ in range(50_000):
            line.request("HEAD", "/nothing", headers=headers)
            (response := line.getresponse()).read()
            if response.status != 404:
                break
    assert (response.status, response.getheader("Retry-After")) == (429, "1")
    assert b.request("GET", "/notes")[0] == 200
    until(lambda: a.request("GET", "/notes")[0] == 200)


def test_an_upgrade_replaces_the_broker_and_a_waiting_prompt_is_still_answered(project):
    package = shutil.copytree(Path(covey.__file__).parent, project.root / "site" / "covey")
    project.env["PYTHONPATH"] = str(package.parent)
    worker = Worker(project, "a")
    hook, prompt = worker.ask("make clean")
    worker.msg("note", "Before")
    loop, old = broker_processes(project)

    with (package / "__init__.py").open("a") as file:
        file.write(f"import sys\nopen({str(project.root / 'ran')!r}, 'a').write(sys.argv[0])\n")
    until(lambda: not old.is_running())
    assert notes(worker) == ["Before"]
    assert (project.root / "ran").read_text() == "-m" and loop.is_running()
    project.covey("answer", prompt["id"], "yes")
    assert '"allow"' in hook.stdout.read() and hook.wait() == 0


def test_settings_that_lack_trust_do_not_replace_the_broker(project):
    worker = Worker(project, "a")
    worker.request("GET", "/status")
    old = broker_processes(project)[1]
    project.write({".covey/config.toml": '[broker]\nbind = "0.0.0.0"\n'})
    for _ in range(2):  # A spool is emptied once a round, and then the settings are looked at.
        (marker := Path(worker.env["COVEY_SPOOL"], "1.nothing")).touch()
        until(lambda: not marker.exists())
    assert old.is_running()
    project.covey("trust", "--yes")
    until(lambda: not old.is_running())


def test_a_bind_beyond_loopback_warns_and_still_needs_a_token(project):
    project.configure(broker={"bind": "0.0.0.0"})
    assert "not encrypted" in project.covey("start", "a").stderr
    env = project.call("a").env
    url, token = env["COVEY_BROKER_URL"], env["COVEY_TOKEN"]
    assert url.startswith("http://127.0.0.1:") and request(url, "GET", "/status")[0] == 401
    for host, status in {"192.0.2.1:80": 200, "example.com": 403}.items():
        assert request(url, "GET", "/status", token, headers={"Host": host})[0] == status


def test_the_default_bind_does_not_warn(project):
    assert "encrypted" not in project.covey("start", "a").stderr


def test_a_state_folder_too_deep_for_a_socket_works_and_leaves_nothing_behind(project):
    project.env["XDG_STATE_HOME"] = str(project.root / ("deep" * 40))
    worker = Worker(project, "a")
    folder = Path(worker.env["COVEY_BROKER_SOCKET"]).parent
    assert not folder.is_relative_to(project.root) and folder.stat().st_mode & 0o777 == 0o700
    assert worker.msg("note", "Hello") == "Sent.\n"
    project.covey("stop")
    until(lambda: not broker_processes(project))
    assert not folder.exists()


def test_the_broker_outlives_a_tmux_that_fails(project):
    broken = project.home / "broken"
    project.program("tmux", f'[ ! -e {broken} ] || exit 1; exec {need("tmux")} "$@"')
    worker = Worker(project, "a")
    worker.request("GET", "/status")
    broker = broker_processes(project)[1]
    broken.touch()
    project.tmux("send-keys", "-t", project.pane("a"), "x")
    until(lambda: "tmux list-panes failed" in (project.state / "broker/log").read_text())
    broken.unlink()
    assert worker.msg("note", "Hello") == "Sent.\n" and broker.is_running()


def test_a_letter_that_could_never_be_stored_is_refused_rather_than_spooled(project):
    worker = Worker(project, "a")
    worker.env |= {"COVEY_BROKER_SOCKET": str(project.root / "nothing")}
    for words in (["note", "\udcff"], ["send", "x" * 2000, "Hello"]):
        worker.msg(*words, code=2)
    assert not list(Path(worker.env["COVEY_SPOOL"]).glob("*.letter"))
