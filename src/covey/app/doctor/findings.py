"""What a check is given, and what it gives back."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from covey.app.context import Context
from covey.core.config.schema import Config
from covey.core.errors import CoveyError
from covey.wire.doctor import Status


class Patient(NamedTuple):
    env: Mapping[str, str]
    ctx: Context | None
    """Outside a repository there is none."""
    config: Config
    """As much of it as could be read."""
    trusted: Config
    """The same, less a repository's that is not trusted. Only its programs may be run."""

    @property
    def home(self) -> Path:
        return self.ctx.place.home if self.ctx else Path(self.env.get("HOME") or Path.home())


class Finding(NamedTuple):
    name: str
    status: Status
    detail: str
    remedy: str = ""


def of_error(name: str, error: CoveyError | OSError, status: Status = "fail") -> Finding:
    if isinstance(error, CoveyError):
        return Finding(name, status, error.cause, error.remedy or "correct that, and run it again")
    return Finding(name, status, str(error), "check that it is there, and its permissions")
