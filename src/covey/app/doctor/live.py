"""`covey doctor --live`: one throwaway task, from start to removal, by the real commands."""

import json
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import psutil
import tomlkit

from covey.agents.catalog import MARKERS
from covey.app.doctor.findings import Finding, Patient, of_error
from covey.app.doctor.running import Ran, run
from covey.app.setup.agents import find_program
from covey.app.setup.config import user_config_path
from covey.app.setup.roster import user_settings
from covey.app.setup.trust import require_trust
from covey.core.config.reading import Raw, merge
from covey.core.config.sandbox import AgentSandbox, combined
from covey.core.errors import CoveyError, UsageError
from covey.core.launch import inherited
from covey.core.text import nearest

Maker = Callable[[Path, Mapping[str, str]], None]

_TASK, _FILE = "trial", "trial.txt"
_PROMPT = f"Create the file {_FILE}, holding the word healthy. Do nothing else."
_COVEY = (sys.executable, "-P", "-m", "covey")
_STAND_IN = f"""set -e
echo healthy >{_FILE}; git add {_FILE}; git commit -q -m Trial
"$@" msg status committed; exec sleep 600"""
_STEP_SECONDS, _AGENT_SECONDS = 60, 300
_CARRIED = ("agents", "permissions", "sandbox")


def settings_for(patient: Patient, name: str | None) -> Raw:
    """The trial's config: the person's agents and sandbox, and none of their commands."""
    own: Raw = {"gates": {"test": f"grep -qi healthy {_FILE}", "judges": []}}
    if name is None:
        stand_in = {"command": ["/bin/sh", "-c", _STAND_IN, "stand-in", *_COVEY]}
        sandbox = {"enabled": True} if _is_sandboxed(patient) else {}
        return own | {"default_agent": "trial", "agents": {"trial": stand_in}, "sandbox": sandbox}
    ctx = patient.ctx
    settings = ctx.settings if ctx else user_settings(patient.env)
    if ctx:
        require_trust(ctx)
    if (agent := settings.config.agents.get(name)) is None:
        hint = nearest(name, settings.config.agents)
        raise UsageError(f"there is no agent {name}", f"{hint}`covey agent list` shows them")
    program = find_program(agent, patient.home, patient.env) or agent.program[0]
    theirs = merge(settings.user.values, settings.repository.values)
    own |= {"default_agent": name, "go": {"fix_rounds": 0, "workers": "fixed"}}
    own |= {"agents": {name: {"command": [program, *agent.program[1:]]}}}
    return merge({key: theirs[key] for key in _CARRIED if key in theirs}, own)


def _is_sandboxed(patient: Patient) -> bool:
    config = patient.trusted
    return bool(combined(config.sandbox, AgentSandbox(), config.permissions).enabled)


def trial(env: Mapping[str, str], settings: Raw, make: Maker, *, real: bool) -> Iterator[Finding]:
    """A finding for each step, up to the first that fails."""
    if not real and not shutil.which("tmux", path=env.get("PATH")):
        yield Finding("start", "warn", "it needs tmux", "install that, or use --agent NAME")
        return
    with ExitStack() as stack:
        world = _World(stack, env, settings)
        first = [("go", world.go)] if real else [("start", world.start), ("work", world.work)]
        steps: list[tuple[str, Callable[[], str]]] = [
            ("repository", lambda: world.create(make)),
            *first,
            ("check", world.check),
            ("land", world.land),
            ("remove", world.remove),
        ]
        for name, step in steps:
            try:
                yield Finding(name, "ok", step())
            except (CoveyError, OSError) as error:
                yield of_error(name, error)
                return


class _World:
    def __init__(self, stack: ExitStack, env: Mapping[str, str], settings: Raw) -> None:
        def scratch(within: str | None = None) -> Path:
            made = tempfile.TemporaryDirectory(prefix="covey-trial-", dir=within)
            return Path(stack.enter_context(made)).resolve()

        self._root, self._settings = scratch(), settings
        self._path = self._root / "project"
        self._configs = user_config_path(env).parent.parent
        self._env = inherited(env, MARKERS | {"TMUX", "TMUX_PANE"}) | {
            "XDG_STATE_HOME": str(self._root / "state"),
            "XDG_CONFIG_HOME": str(self._root / "config"),
            "TMUX_TMPDIR": str(scratch("/tmp")),  # A socket's path has to be short.
        }
        stack.callback(self._end)

    def create(self, make: Maker) -> str:
        config = user_config_path(self._env)
        config.parent.mkdir(parents=True)
        config.write_text(tomlkit.dumps(self._settings), encoding="utf-8")
        # git and agents keep their own settings, and logins, beside Covey's.
        for theirs in self._configs.glob("*"):
            if theirs.name != config.parent.name:
                (config.parent.parent / theirs.name).symlink_to(theirs)
        self._path.mkdir()
        (self._path / "README.md").write_text("A throwaway project.\n")
        make(self._path, self._env)
        self._covey("trust", "--yes")
        return "a scratch repository, with its own state folder"

    def start(self) -> str:
        # Without the person's tmux.conf, whose plug-ins may save over or restore their sessions.
        self._run("tmux", "-f", os.devnull, "new-session", "-d", "sleep 600")
        self._covey("start", _TASK, "--no-attach")
        sandboxed = ", in the sandbox" if self._settings["sandbox"] else ""
        return f"a stand-in agent runs in its worktree{sandboxed}, on a tmux server of its own"

    def work(self) -> str:
        deadline = time.monotonic() + _STEP_SECONDS
        while not (task := self._tasks()[0])["says"]:
            if task["activity"] == "stopped" or time.monotonic() > deadline:
                raise CoveyError(
                    f"the agent did not commit and report back{self._log()}",
                    "put that right, and run it again",
                )
            time.sleep(0.1)
        return "it committed, and reported that through the broker"

    def go(self) -> str:
        self._covey("task", "add", _TASK, "--prompt", _PROMPT)
        ran = run((*_COVEY, "go"), self._env, self._path, _AGENT_SECONDS)
        if ran.status != 0:
            raise CoveyError(
                f"`covey go` {ran.problem}{self._log()}",
                "see that the agent is logged in, and that it works by itself",
            )
        return f"{self._settings['default_agent']} did the task headless"

    def check(self) -> str:
        self._covey("check", _TASK)
        return "the test gate passed in a checkout of its own"

    def land(self) -> str:
        self._covey("land", _TASK)
        self._run("git", "cat-file", "-e", f"main:{_FILE}")
        return "the change is on the base branch"

    def remove(self) -> str:
        worktree = self._tasks()[0]["worktree"]
        self._covey("remove", _TASK)
        if self._tasks() or os.path.exists(worktree):
            raise CoveyError("the task, or its worktree, is still there")
        return "the task and its worktree are gone"

    def _tasks(self) -> list[dict[str, Any]]:
        lines = self._covey("status", "--json").output.split("\n")
        tasks: list[dict[str, Any]] = json.loads(next(x for x in lines if x[:1] == "{"))["tasks"]
        return tasks

    def _log(self) -> str:
        shown = run((*_COVEY, "logs", _TASK), self._env, self._path, _STEP_SECONDS).output
        return "".join(f"\n{line}" for line in [*filter(str.strip, shown.split("\n"))][-8:])

    def _covey(self, *args: str) -> Ran:
        return self._run(*_COVEY, *args, label=f"covey {args[0]}")

    def _run(self, *argv: str, label: str = "") -> Ran:
        ran = run(argv, self._env, self._path, _STEP_SECONDS)
        if ran.status != 0:
            raise CoveyError(f"`{label or argv[0]}` {ran.problem}")
        return ran

    def _end(self) -> None:
        """The tmux server, and whatever `stop` missed, are known by this trial's own folder."""
        run((*_COVEY, "stop"), self._env, self._path, _STEP_SECONDS)
        ended = []
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if process.environ().get("TMUX_TMPDIR") == self._env["TMUX_TMPDIR"]:
                    process.kill()
                    ended.append(process)
        psutil.wait_procs(ended, timeout=1)
