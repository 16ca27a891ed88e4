"""A scratch folder and environment for one run, which share nothing with the user's."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import tomlkit

SCRIPTS = Path(__file__).with_name("scripts")
COVEY = Path(sys.executable).with_name("covey")
TOOLS = ("git", "tmux", "node", "npm")
FOLDERS = {
    "HOME": "home",
    "TMPDIR": "tmp",
    "TMUX_TMPDIR": "tmux",
    "XDG_CACHE_HOME": "cache",
    "XDG_CONFIG_HOME": "config",
    "XDG_DATA_HOME": "data",
    "XDG_RUNTIME_DIR": "run",
    "XDG_STATE_HOME": "state",
}
GIT_CONFIG = """\
[user]
name = Bench
email = bench@example.invalid
[init]
defaultBranch = main
"""
TIMEOUT_SECONDS = 300
POLL_SECONDS = 0.005

Argument = str | Path


class RunFailed(Exception):
    """A run did not do its job, so its time means nothing."""


def require(condition: object, failure: str) -> None:
    if not condition:
        raise RunFailed(failure)


def is_running(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def wait_for(condition: Callable[[], object], seconds: float = TIMEOUT_SECONDS) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(POLL_SECONDS)
    return True


class Stopwatch:
    """Starts once the disk has caught up, so that the set-up's writes cost the run nothing."""

    def __init__(self) -> None:
        os.sync()
        self._start = time.perf_counter()

    def seconds(self) -> float:
        return time.perf_counter() - self._start


@dataclass(frozen=True)
class Command:
    """A started command. It writes to files, since a daemon would keep a pipe open for ever."""

    line: str
    process: subprocess.Popen[bytes]
    stdout: Path
    stderr: Path

    def finish(self) -> str:
        """Wait for a clean exit, and return the output."""
        self.until(lambda: self.process.poll() == 0, "its exit")
        return self.stdout.read_text(errors="replace")

    def until(self, reached: Callable[[], object], goal: str) -> None:
        """Wait for an effect of the command, which may come before or after its exit."""
        if not wait_for(lambda: reached() or self.process.poll()):
            raise self._failure(f"ran out of time, {TIMEOUT_SECONDS} s, before {goal}")
        if self.process.returncode:
            raise self._failure(f"exited with status {self.process.returncode}")

    def _failure(self, what: str) -> RunFailed:
        output = "".join(path.read_text(errors="replace") for path in (self.stdout, self.stderr))
        return RunFailed("\n".join([f"`{self.line}` {what}", *output.splitlines()[-20:]]))


class Lab:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.repo = root / "repo"
        self.bin = root / "bin"
        self.home = root / FOLDERS["HOME"]
        self.env = {name: str(root / folder) for name, folder in FOLDERS.items()} | {
            "PATH": f"{self.bin}{os.pathsep}{os.defpath}",
            "LANG": "C.UTF-8",
            "SHELL": "/bin/sh",
            "TERM": "xterm-256color",
            "USER": "bench",
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        self._commands: list[Command] = []
        self._older_pids = set(psutil.pids())
        for folder in ("bin", "logs", "repo", *FOLDERS.values()):
            (root / folder).mkdir(mode=0o700)
        for tool in filter(None, [COVEY, *map(shutil.which, TOOLS)]):
            self.link(Path(tool))
        write(self.home / ".gitconfig", GIT_CONFIG)

    def link(self, program: Path, name: str | None = None) -> None:
        """Put a program on the lab's PATH."""
        (self.bin / (name or program.name)).symlink_to(program.absolute())

    def clone(self, repository: Path) -> None:
        """Fill `repo`, with a private copy of the bare `repository` as its origin."""
        origin = shutil.copytree(repository, self.root / "origin.git")
        self.run("git", "clone", "--quiet", origin, ".")

    def start(self, *argv: Argument, cwd: Path | None = None) -> Command:
        line = shlex.join(map(str, argv))
        log = self.root / "logs" / str(len(self._commands))
        stdout, stderr = log.with_suffix(".out"), log.with_suffix(".err")
        with stdout.open("wb") as out, stderr.open("wb") as err:
            try:
                process = subprocess.Popen(
                    argv,
                    cwd=cwd or self.repo,
                    env=self.env,
                    stdin=subprocess.DEVNULL,
                    stdout=out,
                    stderr=err,
                    start_new_session=True,
                )
            except OSError as error:
                raise RunFailed(f"`{line}` did not start: {error}") from error
        self._commands.append(Command(line, process, stdout, stderr))
        return self._commands[-1]

    def run(self, *argv: Argument, cwd: Path | None = None) -> str:
        return self.start(*argv, cwd=cwd).finish()

    @contextmanager
    def covey(self, agent: Path, **settings: object) -> Iterator[None]:
        """Give Covey its settings and `agent` as "standin", and stop it afterwards."""
        standin = {"command": str(agent), "prompt_args": ["{prompt}"], "headless_args": []}
        write(
            Path(self.env["XDG_CONFIG_HOME"], "covey", "config.toml"),
            tomlkit.dumps({"agents": {"standin": standin}, **settings}),
        )
        yield
        self.run(COVEY, "stop")

    def end_processes(self) -> None:
        while processes := self._processes():
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        for command in self._commands:
            command.process.kill()
            command.process.wait()

    def _processes(self) -> list[psutil.Process]:
        """What this lab started. Daemons leave the process tree, but they keep the lab's HOME."""
        found = []
        for pid in set(psutil.pids()) - self._older_pids:
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                if process.environ().get("HOME") == str(self.home):
                    found += [process, *process.children(recursive=True)]
        return [process for process in found if is_running(process)]


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="bench-") as folder:
        yield Path(folder).resolve()


@contextmanager
def open_lab() -> Iterator[Lab]:
    with scratch_folder() as root:
        lab = Lab(root)
        try:
            yield lab
        finally:
            lab.end_processes()


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
