"""Running a program briefly. The runner needs a repository's state folder, and this has none."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from covey.core.text import printable

PROBE_SECONDS = 15
_MOST_BYTES = 1 << 16


class Ran(NamedTuple):
    status: int | None
    """None if it ran out of time."""
    output: str

    @property
    def problem(self) -> str:
        how = "gave no answer in time" if self.status is None else f"exited with {self.status}"
        last = "\n".join(self.output.strip().split("\n")[-6:])
        return f"{how}: {last}" if last else how


def run(argv: Sequence[str], env: Mapping[str, str], cwd: Path, seconds: float) -> Ran:
    # To a file, since a child that it leaves behind would hold a pipe open.
    with tempfile.TemporaryFile() as output:
        try:
            process = subprocess.Popen(
                argv,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=cwd,
                env=env,
                start_new_session=True,
            )
        except OSError as error:
            return Ran(127, str(error))
        try:
            status = process.wait(seconds)
        except subprocess.TimeoutExpired:
            status = None
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        output.seek(max(0, os.fstat(output.fileno()).st_size - _MOST_BYTES))
        return Ran(status, printable(output.read(_MOST_BYTES).decode(errors="replace")))


def probe(argv: Sequence[str], env: Mapping[str, str]) -> Ran:
    """In an empty folder, since an agent loads settings and plug-ins from where it is run."""
    with tempfile.TemporaryDirectory(prefix="covey-probe-") as folder:
        return run(argv, env, Path(folder), PROBE_SECONDS)
