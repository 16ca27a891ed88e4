"""What a gate said of a tree."""

import hashlib

from covey.core.task import Record


class Verdict(Record, frozen=True, kw_only=True):
    gate: str
    command: str
    problem: str | None = None
    """None when it passed; else how it ended, such as "exited with status 1"."""
    output: str = ""
    """The end of a red gate's output."""
    job: str
    time: float
    flaky: bool = False
    """It passed on a tree on which it had been red."""

    @property
    def summary(self) -> str:
        return f"the {self.gate} gate (`{self.command}`) {self.problem or 'passed'}"


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="surrogateescape")).hexdigest()[:32]


class Pending(Record, frozen=True, kw_only=True):
    """A gate run that has started. Whoever next holds its checkout collects it."""

    key: str
    gate: str
    command: str
    commit: str
    job: str


class Bench(Record, frozen=True, kw_only=True):
    """What is in a gate checkout between runs."""

    setup_key: str | None = None
    kept: tuple[str, ...] = ()
    """What provisioning made."""
    pending: Pending | None = None
