"""Running programs so that they outlive the command that started them."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Protocol

from covey.core.job import Command, Ending, Job


class Runner(Protocol):
    def start(self, job: Job) -> None: ...

    def known(self, job: str) -> bool:
        """Whether it was started, by any process, and not forgotten since."""

    def running(self, job: str) -> bool: ...

    def wait(self, job: str, meanwhile: Callable[[], None] = ...) -> Ending:
        """Wait for its end, then end what it left running.

        `meanwhile` is called a few times a second. If it raises, the job is ended first.
        """

    def output(self, job: str) -> Path: ...

    def errors(self, job: str) -> Path: ...

    def forget(self, job: str) -> None:
        """Delete its files."""

    def wrap(self, command: Command) -> list[str]:
        """Arguments that become `command` wherever they are run, and that hold no secret."""

    def end(self, ids: Collection[str]) -> None:
        """End every process of these jobs and commands, detached ones too, and no other."""
