"""The rig itself: each real CLI does what the scripted model tells it to."""

import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.rig.clis import wire_up
from tests.rig.model import Fail, Say, ScriptedModel, Shell, Write
from tests.rig.script import Message, next_step

HEADLESS = {
    "claude": "claude -p --permission-mode bypassPermissions",
    "codex": "codex exec --yolo",
    "opencode": "opencode run",
    "gemini": "gemini --approval-mode yolo",
}
RESUME = {
    "claude": "--continue",
    "codex": "resume --last -",
    "opencode": "--continue",
    "gemini": "--resume latest",
}


@dataclass
class Agent:
    name: str
    repo: Path
    env: dict[str, str]

    def ask(self, prompt: str, *, resume: bool = False) -> tuple[int, str]:
        command = HEADLESS[self.name].split() + (RESUME[self.name].split() if resume else [])
        with subprocess.Popen(
            command,
            cwd=self.repo,
            env=self.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        ) as process:
            try:
                output, _ = process.communicate(prompt, timeout=90)
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
        return process.returncode, output

    def git(self, *args: str) -> str:
        return subprocess.check_output(["git", *args], cwd=self.repo, env=self.env, text=True)


@pytest.fixture
def model() -> Iterator[ScriptedModel]:
    with ScriptedModel() as model:
        yield model


@pytest.fixture(params=HEADLESS)
def agent(request: pytest.FixtureRequest, tmp_path: Path, model: ScriptedModel) -> Agent:
    home, repo = tmp_path / "home", tmp_path / "repo"
    env = {"HOME": str(home), "TMPDIR": str(tmp_path), **wire_up(request.param, home, model, repo)}
    agent = Agent(request.param, repo, env)
    repo.mkdir()
    agent.git("init", "--quiet")
    agent.git("config", "user.name", "Test")
    agent.git("config", "user.email", "test@example.com")
    return agent


def test_a_cli_writes_and_commits_then_resumes(agent: Agent, model: ScriptedModel) -> None:
    (agent.repo / "old.txt").write_text("before\n")
    commit = Shell("git add . && git commit -m work")
    model.on("first job", Write("new/a.txt", "one\n"), commit, Say("first is finished"))
    model.on("second job", Write("old.txt", "after\n"), commit)

    status, output = agent.ask("Do the first job.")
    assert status == 0, output
    assert "first is finished" in output
    assert agent.git("show", "HEAD:new/a.txt") == "one\n"
    assert len(model.requests) == 3

    status, output = agent.ask("Do the second job.", resume=True)
    assert status == 0, output
    assert agent.git("show", "HEAD:old.txt") == "after\n", model.requests[-1].messages[-4:]
    assert "first is finished" in model.requests[-1].text


@pytest.mark.parametrize("http_status", [401, 429])
def test_a_scripted_failure_ends_the_run(
    agent: Agent, model: ScriptedModel, http_status: int
) -> None:
    model.on("doomed job", Fail(http_status))
    status, output = agent.ask("Do the doomed job.")
    assert status != 0, output
    assert str(http_status) in output


def test_the_latest_and_then_the_longest_marker_picks_the_script() -> None:
    scripts = {"build it all": [Say("a")], "fix": [Say("b")], "fix it": [Shell("c"), Say("d")]}
    messages = [
        Message("user", "build it all"),
        Message("assistant", "a"),
        Message("user", "now fix it"),
        Message("assistant", "c"),
        Message("tool", "build it all"),
        Message("user", "no marker here"),
    ]
    assert next_step(scripts, messages) == Say("d")
    assert next_step(scripts, [*messages, Message("assistant", "d")]) == Say("done")
