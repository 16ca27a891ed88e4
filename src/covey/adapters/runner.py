"""Jobs on this machine. Each is a folder: its input, its output, a lock while it lives, its end."""

import fcntl
import marshal
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Callable, Collection
from contextlib import ExitStack
from pathlib import Path

from covey.core.job import Command, Ending, Job
from covey.core.launch import MARK
from covey.store.folder import StateFolder

_SHIM = (sys.executable, "-I", "-S", str(Path(__file__).with_name("shim.py")))


class LocalRunner:
    def __init__(self, folder: StateFolder) -> None:
        self._jobs, self._launches = folder.jobs, folder.launches

    def start(self, job: Job) -> None:
        self.forget(job.id)
        folder = self._jobs / job.id
        folder.mkdir(0o700)
        _write_command(folder / "command", job, job.timeout)
        (folder / "input").write_text(job.stdin, encoding="utf-8")
        with ExitStack() as files:
            # Locked here and inherited, so that there is no moment at which it looks ended.
            alive = files.enter_context(open(folder / "alive", "w"))
            fcntl.flock(alive, fcntl.LOCK_EX)
            output = files.enter_context(open(self.output(job.id), "ab"))
            errors = files.enter_context(open(self.errors(job.id), "ab"))
            shim = subprocess.Popen(
                [*_SHIM, "job", str(folder / "command"), str(alive.fileno())],
                stdin=files.enter_context(open(folder / "input", "rb")),
                stdout=output,
                stderr=errors if job.split_errors else output,
                cwd="/",
                env={MARK: job.id},
                pass_fds=[alive.fileno()],
                start_new_session=True,
            )
        threading.Thread(target=shim.wait, daemon=True).start()

    def known(self, job: str) -> bool:
        return self.errors(job).exists()

    def running(self, job: str) -> bool:
        return not self._await_end(job, fcntl.LOCK_NB)

    def wait(self, job: str, meanwhile: Callable[[], None] = lambda: None) -> Ending:
        waiter = threading.Thread(target=self._await_end, args=[job], daemon=True)
        waiter.start()
        try:
            while waiter.is_alive():
                meanwhile()
                waiter.join(0.1)
        finally:
            self.end([job])
        try:
            ending = os.readlink(self._jobs / job / "ending")
        except FileNotFoundError:
            return Ending("lost")
        return Ending("timeout") if ending == "timeout" else Ending("exited", int(ending))

    def output(self, job: str) -> Path:
        return self._jobs / job / "output"

    def errors(self, job: str) -> Path:
        return self._jobs / job / "errors"

    def forget(self, job: str) -> None:
        shutil.rmtree(self._jobs / job, ignore_errors=True)

    def wrap(self, command: Command) -> list[str]:
        _write_command(self._launches / command.id, command, 0)
        return [*_SHIM, "exec", str(self._launches / command.id)]

    def end(self, ids: Collection[str]) -> None:
        from covey.adapters.processes import end_marked  # psutil costs every command 15 ms.

        for each in ids:
            (self._launches / each).unlink(missing_ok=True)
            (self._launches / f"{each}.env").unlink(missing_ok=True)
        end_marked(ids)

    def _await_end(self, job: str, flags: int = 0) -> bool:
        try:
            with open(self._jobs / job / "alive") as alive:
                fcntl.flock(alive, fcntl.LOCK_SH | flags)
        except BlockingIOError:
            return False
        except FileNotFoundError:
            pass
        return True


def _write_command(path: Path, command: Command, timeout: float) -> None:
    env = command.env | {"PWD": command.cwd, MARK: command.id}
    with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        marshal.dump((list(command.argv), command.cwd, env, float(timeout)), file)
