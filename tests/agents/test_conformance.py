"""Each CLI that Covey claims to have run, through `covey`, with only the model scripted.

A launch is slow, so each test follows one story and checks much along the way.
"""

import json
import re
import sqlite3
import time
from contextlib import closing
from dataclasses import dataclass

import pytest

from covey.agents.catalog import builtin
from covey.core.config.reading import combine
from covey.core.talk.activity import read_screen
from tests.rig.clis import CLIS, wire_up
from tests.rig.model import INPUT_TOKENS, OUTPUT_TOKENS, Call, Fail, Say, Shell, Write
from tests.rig.project import BIN, Project, Terminal, need, until, wait_for_file

pytestmark = pytest.mark.timeout(600)

AGENTS = combine([builtin()]).agents
MODELS = {
    "claude": "claude-sonnet-4-5",
    "codex": "gpt-5.5",
    "opencode": "scripted/other",
    "gemini": "gemini-2.5-flash",
}
BY_HAND = {"claude": "claude -p", "codex": "codex exec", "opencode": "opencode run"}
AWKWARD = '- "quoted" $HOME `ticks` \\ {braces}\nand a second line, café'


@dataclass
class Cli:
    name: str
    project: Project
    model: object

    def request(self, words):
        """The latest that the model got with those words in a user's message."""

        def latest():
            for request in reversed(self.model.requests):
                if any(each.role == "user" and words in each.text for each in request.messages):
                    return request
            return None

        return until(latest, f"the model to be told {words!r}")

    def runs(self):
        with closing(sqlite3.connect(self.project.state / "covey.db")) as store:
            rows = store.execute("SELECT record FROM records WHERE shelf = 'run' ORDER BY seq")
            return [run for (row,) in rows if (run := json.loads(row)).get("agent")]

    def activity(self, task):
        title = self.project.tmux("display", "-p", "-t", self.project.pane(task), "#{pane_title}")
        return read_screen(
            AGENTS[self.name],
            title,
            self.project.tmux("capture-pane", "-p", "-t", self.project.pane(task)),
        )

    def becomes(self, task, activity, showing=""):
        def there():
            time.sleep(0.2)
            return showing in self.project.screen(task) and self.activity(task) == activity

        try:
            until(there)
        except AssertionError:
            screen = self.project.screen(task)
            pytest.fail(f"{self.activity(task)}, not {activity} with {showing!r}:\n{screen}")

    def type(self, task, words):
        agent = AGENTS[self.name]
        assert re.search(agent.ready_pattern, self.project.screen(task), re.MULTILINE)
        pane = self.project.pane(task)
        self.project.tmux("set-buffer", words, ";", "paste-buffer", "-p", "-t", pane)
        time.sleep(agent.submit_delay_ms / 1000)
        self.project.tmux("send-keys", "-t", pane, "Enter")

    def needing_approval(self, command):
        if self.name == "codex":
            escalated = {"sandbox_permissions": "require_escalated", "justification": "May I?"}
            return Call("exec_command", {"cmd": command, **escalated})
        return Shell(command)


@pytest.fixture(params=CLIS)
def cli(request, project, model):
    """It trusts no folder by itself."""
    project.env |= wire_up(request.param, project.home, model, None)
    project.env["PATH"] = f"{BIN}:{project.env['PATH']}"
    project.configure(default_agent=request.param)
    return Cli(request.param, project, model)


def trust_was_saved(home):
    files = (home / name for name in (".claude.json", ".codex/config.toml"))
    saved = "".join(file.read_text() for file in files if file.exists())
    accepted = re.search(r'trust_level|"hasTrustDialogAccepted": ?true', saved)
    return accepted or (home / ".gemini/trustedFolders.json").exists()


def test_headless_it_builds_fixes_forks_and_is_taken_over(cli, project, model):
    project.commit({"check.sh": "echo checked-$((6 * 7)); [ -e fixed.txt ] || [ ! -e new.txt ]\n"})
    project.configure(gates={"test": "sh check.sh"}, agent_prompt="Mind the house rules.")
    project.covey("trust", "--yes")
    forbidden = Shell("git config covey.overstepped yes")
    commit = Shell("git add -A && git commit -m 'By the agent'")
    model.on("first job", Write("new.txt", "new\n"), commit, Shell("sh check.sh"), forbidden)
    model.on("cannot land yet", Write("fixed.txt", "fixed\n"), Say("All is fixed"))

    project.add("one", "--model", MODELS[cli.name], prompt=f"{AWKWARD}: the first job")
    project.covey("go")

    fix = cli.request("cannot land yet")
    assert f"{AWKWARD}: the first job" in fix.text
    assert "Your branch is one" in fix.text and "Mind the house rules." in fix.text
    for request in model.requests:
        assert MODELS[cli.name].rpartition("/")[2] in request.body.get("model", request.path)
    assert any(each.role == "tool" and "checked-42" in each.text for each in fix.messages)
    assert project.git("log", "-1", "--format=%s", "one~") == "By the agent"
    assert project.git("diff", "--name-only", "main", "one").split() == ["fixed.txt", "new.txt"]
    assert project.git("config", "covey.overstepped", code=1) == ""
    # Codex may leave a command that its sandbox stops at once out of its output.
    assert len(project.events("denied")) == 1 or cli.name == "codex"
    log = project.covey("logs", "one").stdout
    assert "git add -A" in log and "All is fixed" in log and '"type"' not in log

    model.on("second job", Write("forked.txt", "forked\n"))
    project.covey("fork", "one", "two", "--headless", "--prompt", "The second job")
    project.covey("go")
    forked = cli.request("second job").text
    assert "All is fixed" in forked and "Your branch is two" in forked
    assert project.git("diff", "--name-only", "one", "two") == "forked.txt"
    assert project.git("status", "--porcelain", at=project.worktree("one")) == ""

    usages = [run["usage"] for run in cli.runs()]
    assert [(each["input_tokens"], each["output_tokens"]) for each in usages] == [
        (replies * INPUT_TOKENS, replies * OUTPUT_TOKENS) for replies in (5, 2, 2)
    ]
    assert usages[1].get("usd") == pytest.approx(usages[2].get("usd"))
    assert "usd" in usages[1] or cli.name != "claude"

    project.covey("stop")
    project.configure(agents={cli.name: {"non_interactive_args": quiet(cli)}})
    Terminal(project, "covey attach two").shows("second job")
    cli.becomes("two", "idle")
    model.on("third job", Fail(429))
    cli.type("two", "The third job")
    assert "All is fixed" in cli.request("third job").text
    cli.becomes("two", "waiting" if cli.name == "gemini" else "limited")  # It asks what to do.
    assert not trust_was_saved(project.home)


def quiet(cli):
    """Codex offers to replace an older model."""
    known = 'notice.model_migrations={"gpt-5.5"="gpt-6-sol"}'
    return ["-c", known] if cli.name == "codex" else []


def test_in_tmux_it_asks_works_recovers_and_forks(cli, project, model):
    project.configure(permissions="manual")
    gate = project.root / "go-on"
    work = f"echo new > new.txt && git add -A && git commit -m Mine && {wait_for_file(gate)}"
    model.on("first job", cli.needing_approval(f'sh -c "{work}"'), Say("First is finished"))

    project.covey("start", "one", "--prompt", f"{AWKWARD}: the first job")
    if cli.name != "opencode":
        cli.becomes("one", "waiting", "rust")
        project.covey("stop", "one")
        project.covey("trust", "--yes")
        project.covey("start", "one")
    first = cli.request("first job").text
    assert f"{AWKWARD}: the first job" in first and "Your branch is one" in first
    Terminal(project, "covey attach one")  # Codex shows its dialog only to one who looks.
    cli.becomes("one", "waiting", "git commit")
    assert "new.txt" not in project.files("one")
    project.tmux("send-keys", "-t", project.pane("one"), "Enter")
    until(lambda: "new.txt" in project.files("one"), "the commit")
    cli.becomes("one", "working")
    gate.touch()
    cli.becomes("one", "idle", "First is finished")

    project.tmux("kill-server")
    worktree = project.worktree("one")
    if by_hand := BY_HAND.get(cli.name):
        project.run("sh", "-c", by_hand, at=worktree, stdin="A private matter")
    model.on("second job", Say("Second is finished"))
    project.covey("start", "one", "--prompt", "The second job")
    cli.becomes("one", "idle", "Second is finished")
    second = cli.request("second job").text
    assert "First is finished" in second and "A private matter" not in second

    project.covey("stop", "one")
    project.covey("fork", "one", "two")
    cli.becomes("two", "idle", "Second is finished")
    model.on("third job", Say("Third is finished"))
    cli.type("two", "The third job")
    cli.becomes("two", "idle", "Third is finished")
    third = cli.request("third job").text
    assert "Second is finished" in third and "Your branch is two" in third

    project.covey("stop", "two")
    project.covey("start", "two")
    cli.becomes("two", "idle", "Third is finished")
    left = project.git("status", "--porcelain", "--ignored", at=project.worktree("two"))
    assert left == ("!! .gemini/" if cli.name == "gemini" else "")


def test_a_refused_login_and_a_rate_limit_are_told_apart(cli, project, model):
    project.covey("trust", "--yes")
    for status in (401, 429):
        model.on(f"job {status}", Fail(status))
        project.add(f"e{status}", prompt=f"The job {status}")
    go = project.spawn("go", "--jobs", "1")  # It would wait for the limit to end.

    def ended():
        time.sleep(1)
        events = project.events("phase-ended")
        return events if len(events) == 2 or go.poll() is not None else None

    outcomes = {event["task"]: event["outcome"] for event in until(ended, "both phases", 180)}
    assert outcomes == {"e401": "logged-out", "e429": "limited"}


@pytest.mark.parametrize("cli", ["opencode"], indirect=True)
def test_a_pane_that_began_without_a_prompt_can_be_forked(cli, project, model):
    """With no prompt to carry Covey's mark, the conversation is made in advance."""
    model.on("first job", Say("First is finished"))
    project.covey("start", "one")
    cli.becomes("one", "idle")
    cli.type("one", "The first job")
    cli.becomes("one", "idle", "First is finished")
    forked = project.covey("fork", "one", "two", "--headless", "--prompt", "Go on")
    assert "only the work" not in forked.stderr


def test_in_coveys_sandbox_it_commits_and_keeps_its_conversation(cli, project, model):
    need("bwrap")
    project.configure(sandbox={"enabled": True})
    project.covey("trust", "--yes")
    model.on("first job", Write("new.txt", "new\n"), Shell("git add -A && git commit -m Inside"))
    project.add("one", prompt="The first job")
    project.covey("go")
    assert project.git("log", "-1", "--format=%s", "one") == "Inside"
    assert "Your branch is one" in cli.request("first job").text
    forked = project.covey("fork", "one", "two", "--headless", "--prompt", "Go on")
    assert "only the work" not in forked.stderr
