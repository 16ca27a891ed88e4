"""A scratch repository with its own home, state folder and tmux server, to run `covey` in."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest
import tomlkit

from covey.core.config.reading import merge

BIN = Path(sys.executable).parent
STUB = {
    "command": str(Path(__file__).with_name("stub.sh")),
    "args": ["--session", "{agent_session_id}"],
    "resume_args": ["--resume", "{agent_session_id}"],
    "prompt_args": ["--", "{prompt}"],
    "headless_args": ["--headless"],
}


def need(program):
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


def until(condition, what="the condition", timeout=40):
    """Wait for a true value, and return it."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.02)
    return value


def alive(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def wait_for_file(path):
    """Shell code that blocks until the test creates `path`."""
    return f"until [ -e '{path}' ]; do sleep 0.02; done"


@dataclass
class Call:
    """One launch of the stub."""

    folder: Path

    @property
    def args(self):
        return (self.folder / "args").read_text().split("\0")[:-1]

    @property
    def env(self):
        pairs = (self.folder / "env").read_text().split("\0")[:-1]
        return dict(pair.split("=", 1) for pair in pairs)

    @property
    def prompt(self):
        file = self.folder / "prompt"
        return file.read_bytes().decode() if file.exists() else None

    @property
    def typed(self):
        file = self.folder / "typed"
        return file.read_text() if file.exists() else ""

    @property
    def pid(self):
        return int((self.folder / "pid").read_text())


class Project:
    def __init__(self, root, name="repo", files=None):
        self.root = root.resolve()
        self.home = self.root / "home"
        self.path = self.root / name
        # A socket's path has to be short.
        self.sockets = Path(tempfile.mkdtemp(prefix="covey-", dir="/tmp"))
        tools = (Path(found).parent for found in map(shutil.which, ("git", "tmux")) if found)
        self.env = {
            "HOME": str(self.home),
            "PATH": os.pathsep.join(map(str, [self.home / "bin", BIN, *tools, "/usr/bin", "/bin"])),
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "SHELL": "/bin/sh",
            "TMUX_TMPDIR": str(self.sockets),
            "XDG_RUNTIME_DIR": str(self.sockets),
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        self._settings = {}
        self._children = []
        for folder in ("bin", "scripts", "calls"):
            (self.home / folder).mkdir(parents=True, exist_ok=True)
        (self.home / ".gitconfig").write_text(
            "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"
            '[protocol "file"]\nallow = always\n[gc]\nauto = 0\n[maintenance]\nauto = false\n'
        )
        self.configure(default_agent="stub", agents={"stub": STUB}, gates={"judges": []})
        self.path.mkdir(exist_ok=True)
        self.git("init", "-q")
        self.commit(files or {"README.md": "Hello\n", "a.txt": "one\ntwo\nthree\n"}, "First")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        """End what the test started: each such process has this test's socket folder in its env."""
        for _ in range(3):
            for process in self.processes():
                with suppress(psutil.Error):
                    process.kill()
        for child in self._children:
            child.wait()
            child.stdout.close()
        shutil.rmtree(self.sockets, ignore_errors=True)

    def processes(self):
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if process.environ().get("TMUX_TMPDIR") == str(self.sockets):
                    found.append(process)
        return found

    # Set-up

    def configure(self, **settings):
        """Add to the user's config, which needs no trust."""
        self._settings = merge(self._settings, settings)
        self.write({".config/covey/config.toml": tomlkit.dumps(self._settings)}, at=self.home)

    def script(self, task, code, phase="build"):
        """What the stub does for this task: shell code, run in its worktree."""
        (self.home / "scripts" / f"{task.replace('/', '-')}.{phase}").write_text(code)

    def program(self, name, code, at=None):
        """An executable shell script; on PATH, unless `at` names another folder."""
        path = (at or self.home / "bin") / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!/bin/sh\n{code}\n")
        path.chmod(0o755)
        return path

    def hook(self, name, code):
        return self.program(name, code, at=self.path / ".git" / "hooks")

    def write(self, files, at=None):
        """A value of None deletes the file."""
        for name, content in files.items():
            path = (at or self.path) / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            else:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, files, message="Change", at=None):
        self.write(files, at)
        self.git("add", "-A", "-f", "--", *files, at=at)
        self.git("commit", "-q", "-m", message, at=at)
        return self.git("rev-parse", "HEAD", at=at)

    def branch(self, name, files, start="main"):
        """A branch with one commit, which is no task and has no worktree."""
        scratch = self.root / "scratch"
        self.git("worktree", "add", "-q", "-b", name, scratch, start)
        head = self.commit(files, f"Work on {name}", at=scratch)
        self.git("worktree", "remove", "--force", scratch)
        return head

    # Running

    def run(self, *argv, at=None, env=None, code=0, stdin=""):
        """With `code` None, any exit status will do."""
        done = subprocess.run(
            list(map(str, argv)),
            cwd=at or self.path,
            env=self.env | (env or {}),
            input=stdin,
            capture_output=True,
            text=True,
            errors="replace",
        )
        assert "\nTraceback" not in "\n" + done.stderr, done.stderr
        assert code in (None, done.returncode), (
            f"exit {done.returncode}\n{done.stdout}{done.stderr}"
        )
        return done

    def git(self, *args, **options):
        return self.run("git", *args, **options).stdout.rstrip("\n")

    def tmux(self, *args, **options):
        return self.run(need("tmux"), "-u", *args, **options).stdout.rstrip("\n")

    def covey(self, *args, **options):
        if args and args[0] in ("start", "attach"):
            need("tmux")
        return self.run(BIN / "covey", *args, **options)

    def json(self, *args, **options):
        return json.loads(self.covey(*args, "--json", **options).stdout)

    def spawn(self, *args, at=None, env=None):
        """`covey` in the background, as the leader of its own process group."""
        child = subprocess.Popen(
            [BIN / "covey", *map(str, args)],
            cwd=at or self.path,
            env=self.env | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        self._children.append(child)
        return child

    def start(self, name, *args):
        """An interactive task whose stub is up. Returns its worktree."""
        before = len(self.calls(name))
        self.covey("start", name, *args)
        self.call(name, before)
        return self.worktree(name)

    def add(self, name, *args, prompt="Do it"):
        self.covey("task", "add", name, "--prompt", prompt, *args)

    # Looking

    def tasks(self):
        return {task["name"]: task for task in self.json("status")["tasks"]}

    def stages(self):
        return {name: task["stage"] for name, task in self.tasks().items()}

    def worktree(self, name):
        return Path(self.tasks()[name]["worktree"])

    def events(self, kind=None):
        events = map(json.loads, self.covey("events", "--json").stdout.splitlines())
        return [event for event in events if kind in (None, event["type"])]

    def files(self, revision="main"):
        return self.git("ls-tree", "-r", "--name-only", revision).split("\n")

    def calls(self, task):
        ready = (self.home / "calls" / task.replace("/", "-")).glob("*/ready")
        return [
            Call(folder) for folder in sorted((f.parent for f in ready), key=lambda f: int(f.name))
        ]

    def call(self, task, index=0):
        """Waits for that launch."""
        until(lambda: len(self.calls(task)) > index, f"launch {index} of {task}")
        return self.calls(task)[index]

    def pane(self, task):
        panes = self.tmux("list-panes", "-a", "-F", "#{pane_id} #{@covey_task}").split("\n")
        return next(line.split()[0] for line in panes if line.partition(" ")[2] == task)

    def screen(self, task):
        return self.tmux("capture-pane", "-p", "-J", "-t", self.pane(task))

    @property
    def state(self):
        return self.home / ".local/state/covey" / (self.path / ".git/covey/id").read_text()


class Terminal:
    """A person's terminal: a pane of a second tmux server, to type into and to read."""

    def __init__(self, project, command, size=(120, 36), at=None):
        self._project = project
        script = f'unset TMUX TMUX_PANE; {command}\necho "[exit $?]"; exec cat'
        geometry = ("-x", size[0], "-y", size[1], "-c", at or project.path)
        self._pane = self._tmux(
            "new", "-d", "-P", "-F", "#{pane_id}", *geometry, "sh", "-c", script
        )

    def _tmux(self, *args):
        return self._project.tmux("-L", "person", "-f", "/dev/null", *args)

    @property
    def screen(self):
        return self._tmux("capture-pane", "-p", "-J", "-t", self._pane)

    @property
    def with_colours(self):
        return self._tmux("capture-pane", "-p", "-e", "-t", self._pane)

    def shows(self, text):
        try:
            return until(lambda: text in (screen := self.screen) and screen)
        except AssertionError:
            raise AssertionError(f"{text!r} never showed on:\n{self.screen}") from None

    def press(self, *keys):
        self._tmux("send-keys", "-t", self._pane, *keys)
