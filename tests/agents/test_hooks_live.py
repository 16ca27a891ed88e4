"""The real CLIs and the broker, with only the model scripted.

A launch is slow, so each test follows one story and checks much along the way.
"""

import json
import time
from dataclasses import dataclass

import pytest

from covey.agents.hooks.codex import _trust
from covey.core.launch import as_toml
from tests.rig.broker import items
from tests.rig.clis import CLIS, wire_up
from tests.rig.model import Call, Fail, Say, Shell, Write
from tests.rig.project import BIN, Project, Terminal, until, wait_for_file
from tests.rig.protocols import responses
from tests.rig.sandbox import with_sandbox

pytestmark = pytest.mark.timeout(600)

STATUS_TOOL = {
    "claude": "mcp__covey__status",
    "codex": "mcp__covey_worker.status",
    "gemini": "mcp_covey_status",
    "opencode": "covey_status",
}
DIALOG = {
    "claude": "Do you want to proceed?",
    "codex": "Would you like to run",
    "gemini": "Allow execution of",
    "opencode": "Permission required",
}


@dataclass
class Cli:
    """An agent, and its task of the same name."""

    name: str
    project: Project
    model: object

    def __post_init__(self):
        self.project.env |= wire_up(self.name, self.project.home, self.model, self.project.path)
        self.project.env["PATH"] = f"{BIN}:{self.project.env['PATH']}"

    def start(self, *args):
        self.project.covey("start", self.name, "--agent", self.name, *args)

    def until(self, condition, what):
        try:
            return until(lambda: time.sleep(0.2) or condition(), what, timeout=90)
        except AssertionError as error:
            screen = self.project.covey("logs", self.name, code=None).stdout
            task = self.project.tasks()[self.name]
            pytest.fail(f"{error}\n{screen}\n{task}\n{items(self.project)}")

    def becomes(self, activity):
        self.until(lambda: self.project.tasks()[self.name]["activity"] == activity, activity)

    def shows(self, words):
        self.until(lambda: words in self.project.screen(self.name), f"{words!r} in the pane")

    def request(self, words):
        """The first with those words that the model got from this task."""

        def found():
            texts = (request.text for request in self.model.requests)
            return [text for text in texts if words in text and f"branch is {self.name}" in text]

        return self.until(found, f"the model to be told {words!r}")[0]

    def item(self, words):
        return self.until(lambda: [i for i in items(self.project) if words in i["text"]], words)[0]

    def tell(self, words):
        self.project.covey("tell", self.name, words)

    def press(self, key):
        self.project.tmux("send-keys", "-t", self.project.pane(self.name), key)

    def needing_approval(self, command):
        if self.name == "codex":
            escalated = {"sandbox_permissions": "require_escalated", "justification": "May I?"}
            return Call("exec_command", {"cmd": command, **escalated})
        return Shell(command)

    def status_call(self, text):
        return Call(STATUS_TOOL[self.name], {"text": text})


@pytest.fixture(params=CLIS)
def cli(request, project, model, monkeypatch):
    def in_its_namespace(kind, name, **fields):
        namespace, _, name = name.rpartition(".")
        return plain(kind, name=name, **fields, **({"namespace": namespace} if namespace else {}))

    plain = responses._call
    monkeypatch.setattr(responses, "_call", in_its_namespace)
    return Cli(request.param, project, model)


def with_own_settings(cli):
    """A hook of the user's, which makes the file that is returned; and `covey mcp`, for Codex."""
    home, sign = cli.project.home, cli.project.root / "own-hook-ran"
    hook = {"type": "command", "command": f"touch {sign}", "timeout": 600, "async": False}
    if cli.name == "codex":
        file = home / ".codex/config.toml"
        state = {f"{file}:stop:0:0": _trust("Stop", hook)[1]}
        own = f"[hooks]\nStop = {as_toml([{'hooks': [hook]}])}\nstate = {as_toml(state)}\n"
        file.write_text(f'{file.read_text()}\n{own}[mcp_servers.covey]\ncommand = "false"\n')
    elif cli.name == "opencode":
        code = f"export const Own = async ({{ $ }}) => (await $`touch {sign}`, {{}})"
        cli.project.write({".config/opencode/plugins/own.js": code}, at=home)
    else:
        file = home / f".{cli.name}/settings.json"
        event = "Stop" if cli.name == "claude" else "AfterAgent"
        hooks = {event: [{"hooks": [{"type": "command", "command": hook["command"]}]}]}
        file.write_text(json.dumps(json.loads(file.read_text()) | {"hooks": hooks}))
    return sign


def mail_states(project):
    messages = project.json("inbox", "--mail")["messages"]
    return {state for message in messages for state in message["deliveries"].values()}


def test_in_tmux_it_reports_asks_and_gets_mail(cli, project, model):
    project.configure(permissions="manual", supervisor={"context_bloat_threshold_k": 1})
    sign, gate = with_own_settings(cli), project.root / "go-on"
    first = f'sh -c "touch first.txt; {wait_for_file(gate)}"'
    model.on("first job", cli.status_call("On my way"), cli.needing_approval(first), Say("Over"))
    cli.start()
    worktree = project.worktree(cli.name)
    cli.becomes("idle")
    cli.tell("The first job")

    prompt = cli.item(first)
    assert "On my way" in project.covey("status").stdout
    cli.becomes("waiting")
    cli.tell("Mind the gap")
    time.sleep(3)  # Long enough for a paste, if there were going to be one.
    assert not (worktree / "first.txt").exists()
    if cli.name == "codex":  # Its dialog comes only once the hook has let go.
        assert DIALOG[cli.name] not in project.screen(cli.name)
    else:
        cli.shows(DIALOG[cli.name])
    if cli.name == "gemini":
        assert prompt["remedy"] == "covey attach gemini"
        cli.press("Enter")
    else:
        project.covey("answer", prompt["id"], "yes")
    cli.until((worktree / "first.txt").exists, "the command")
    cli.becomes("working")
    gate.touch()
    assert "Over" not in cli.request("Mind the gap").split("first job")[-1]
    cli.becomes("idle")
    cli.item("context has grown")
    assert sign.exists()

    refused, allowed = (cli.needing_approval(f"touch {name}.txt") for name in ("second", "third"))
    model.on("second job", *([] if cli.name == "gemini" else [refused]), allowed, Say("All over"))
    cli.tell("The second job")
    if cli.name != "gemini":
        project.covey("answer", cli.item("second.txt")["id"], "no, not that one")
        cli.request("not that one")
    cli.item("third.txt")
    Terminal(project, f"covey attach {cli.name}").shows(DIALOG[cli.name])
    cli.tell("Not while it asks")
    time.sleep(3)
    assert not (worktree / "third.txt").exists()
    cli.press("Enter")
    cli.shows("All over")
    cli.becomes("idle")
    assert project.git("status", "--porcelain", at=worktree) == "?? first.txt\n?? third.txt"
    assert [each for each in items(project) if each["kind"] != "stuck"] == []
    assert mail_states(project) == {"delivered"}
    assert model.requests[-1].text.count("Mind the gap") == 1


def test_mail_resumes_a_worker_that_was_stopped_for_being_idle(cli, project, model):
    project.configure(agents={cli.name: {"idle_timeout": "1s"}})
    model.on("first job", Say("First is finished"))
    cli.start("--prompt", "The first job")
    cli.request("first job")
    cli.becomes("stopped")
    project.configure(agents={cli.name: {"idle_timeout": "1h"}})
    model.on("second job", Fail(429))
    cli.tell("The second job")
    assert "First is finished" in cli.request("second job")
    cli.becomes("waiting" if cli.name == "gemini" else "limited")  # It asks what to do.


def test_headless_it_calls_a_tool_and_gets_mail_within_its_turn(cli, project, model):
    gate = project.root / "go-on"
    project.commit({"wait.sh": f'[ -n "$CI" ] || {wait_for_file(gate)}\n'})
    project.configure(gates={"test": "sh wait.sh", "judges": []})
    steps = cli.status_call("On my way"), Shell("sh wait.sh"), Write("new.txt", "new\n")
    model.on("first job", *steps)
    project.add(cli.name, "--agent", cli.name, prompt="The first job")
    go = project.spawn("go")
    cli.until(lambda: "On my way" in project.covey("status").stdout, "the status line")
    cli.until(lambda: len(model.requests) > 1, "the next request")
    cli.tell("Mind the gap")
    gate.touch()
    assert go.wait() == 0, go.stdout.read()
    assert "Mind the gap" in model.requests[2].text
    assert project.git("diff", "--name-only", "main", f"heads/{cli.name}") == "new.txt"
    assert mail_states(project) == {"delivered"}


def test_a_question_of_claude_codes_is_answered_by_number_or_in_words(project, model):
    def question(words, *labels):
        options = [{"label": label, "description": f"Take {label}"} for label in labels]
        return {"question": words, "header": "Pick", "options": options, "multiSelect": False}

    cli = Cli("claude", project, model)
    project.configure(permissions="manual")
    one = [question("Which store?", "Redis", "SQLite")]
    two = [question("Which port?", "http", "https"), question("Which name?", "Ann", "Bob")]
    model.on("first job", *(Call("AskUserQuestion", {"questions": each}) for each in (one, two)))
    cli.start("--prompt", "The first job")
    project.covey("answer", cli.item("2. SQLite: Take SQLite")["id"], "2")
    cli.request('"Which store?"="SQLite"')
    project.covey("answer", cli.item("Which name?")["id"], "2; Call it Eve")
    assert '"Which port?"="https"' in cli.request('"Which name?"="Call it Eve"')


def test_in_a_sandbox_without_the_network_a_worker_has_hooks_and_no_port(project):
    with_sandbox(project, network={"block": True})
    project.script("a", 'echo \'{"hook_event_name": "Stop"}\' | sh -c "$COVEY_HOOK"; sleep 99')
    project.start("a")
    assert "COVEY_BROKER_URL" not in project.call("a").env
    until(lambda: project.tasks()["a"]["activity"] == "idle", "its report")


def test_claude_code_and_codex_edit_one_line_and_each_is_warned_at_once(project, model):
    project.configure(permissions="auto")
    claude, codex = (Cli(name, project, model) for name in ("claude", "codex"))
    gate = project.root / "go-on"
    project.commit({"wait.sh": wait_for_file(gate)})
    settings = {"permissions": {"allow": ["Bash(sh wait.sh)"]}}
    project.write({".claude/settings.json": json.dumps(settings)}, at=project.home)
    edit = {"file_path": "a.txt", "old_string": "two", "new_string": "deux"}
    read = Call("Read", {"file_path": "a.txt"})
    model.on("in French", read, Call("Edit", edit), Shell("sh wait.sh"), Say("Fini"))
    model.on("in German", Write("a.txt", "one\nzwei\nthree\n"), Say("Fertig"))

    claude.start("--prompt", "Say it in French")
    claude.shows("wait.sh")
    codex.start("--prompt", "Say it in German")
    after_its_edit = codex.request("zwei")
    assert "conflicts with that of the agent on claude" in after_its_edit
    assert "deux" in after_its_edit
    gate.touch()
    after_its_call = claude.request("sh wait.sh")
    assert "conflicts with that of the agent on codex" in after_its_call
    assert "zwei" in after_its_call
