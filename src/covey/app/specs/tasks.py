"""Making tasks of specs."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from covey.app.context import Context
from covey.core.config.specs import Format
from covey.core.task import Task


class Selection(NamedTuple):
    names: Sequence[str] = ()
    everything: bool = False
    format: Format | None = None


def queue_specs(
    ctx: Context, selection: Selection, agent: str | None, options: Mapping[str, str]
) -> list[Task]:
    """The headless tasks of these specs, queued if they are new. All or none."""
    return []
