"""Work for a runner, as plain data."""

from typing import Literal

from msgspec import Struct


class Command(Struct, frozen=True, kw_only=True):
    """A program to start. `id` marks every process that comes of it."""

    id: str
    argv: tuple[str, ...]
    cwd: str
    env: dict[str, str]


class Job(Command, frozen=True, kw_only=True):
    """A command that runs detached, with its output and its end in files."""

    timeout: float
    """Seconds; 0 for none."""
    stdin: str = ""
    split_errors: bool = False
    """Keep stderr out of the output, because a program will read that."""


class Ending(Struct, frozen=True):
    kind: Literal["exited", "timeout", "lost"]
    """Lost: it is gone and left no status, as after a reboot."""
    status: int = 0

    @property
    def ok(self) -> bool:
        return self.kind == "exited" and self.status == 0

    def __str__(self) -> str:
        if self.kind != "exited":
            return "timed out" if self.kind == "timeout" else "was killed"
        if self.status < 0:
            return f"was ended by signal {-self.status}"
        return f"exited with status {self.status}"
