"""Installs each peer tool at a pinned version, in its own cached virtual environment."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench.lab import Lab
from bench.scenario import Sample, Side, Unavailable

CACHE = Path(__file__).resolve().parents[1] / ".cache" / "bench"
PEER_ENV = {
    "ANTHROPIC_API_KEY": "dummy",
    # Stops setproctitle from overwriting the environment, by which a lab knows its processes.
    "SPT_NOENV": "1",
}


@dataclass(frozen=True)
class Peer:
    """A Python package, with a command of the same name."""

    name: str
    version: str
    min_python: tuple[int, int]

    def side(self, run: Callable[[Lab], Sample]) -> Side:
        """Install the peer. `run` finds its command on the lab's PATH."""
        side = partial(Side, f"{self.name} {self.version}", offline_only=True)
        try:
            command = self._install()
        except Unavailable as reason:
            return side(run, unavailable=str(reason))

        def run_installed(lab: Lab) -> Sample:
            lab.link(command)
            lab.env |= PEER_ENV
            return run(lab)

        return side(run_installed)

    def _install(self) -> Path:
        venv = CACHE / f"{self.name}-{self.version}"
        python, complete = venv / "bin" / "python", venv / "installed"
        if not (complete.exists() and python.exists()):
            print(f"installing {self.name} {self.version}", file=sys.stderr)
            install_step(find_python(self.min_python), "-m", "venv", "--clear", venv)
            install_step(python, "-m", "pip", "install", f"{self.name}=={self.version}")
            complete.touch()
        return venv / "bin" / self.name


def install_step(*argv: str | Path) -> None:
    done = subprocess.run(argv, capture_output=True, text=True)
    if done.returncode:
        cause = (done.stderr or done.stdout).strip().rpartition("\n")[2]
        raise Unavailable(f"it did not install: {cause}")


def find_python(minimum: tuple[int, int]) -> Path:
    # Being on the PATH proves nothing: a version manager's shim may refuse to run.
    probe = f"import ensurepip, sys; sys.exit(sys.version_info < {minimum})"
    for python in interpreters():
        if subprocess.run([python, "-c", probe], capture_output=True).returncode == 0:
            return python
    version = ".".join(map(str, minimum))
    raise Unavailable(f"it needs Python {version} or later; none is on the PATH, in pyenv or in uv")


def interpreters() -> Iterator[Path]:
    yield Path(sys.executable)
    for folder in os.get_exec_path():
        for pattern in ("python3", "python3.[0-9][0-9]"):
            yield from filter(shutil.which, sorted(Path(folder).glob(pattern)))
    for variable, default, pattern in (
        ("PYENV_ROOT", "~/.pyenv", "versions/*/bin/python3"),
        ("UV_PYTHON_INSTALL_DIR", "~/.local/share/uv/python", "*/bin/python3"),
    ):
        root = Path(os.environ.get(variable, default)).expanduser()
        yield from filter(shutil.which, sorted(root.glob(pattern)))
