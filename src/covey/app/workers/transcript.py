"""Reading what a headless agent wrote."""

from collections.abc import Iterator
from typing import BinaryIO

from covey.agents.catalog import dialect_of
from covey.agents.dialect import Dialect
from covey.app.context import Context

MAX_LINE_BYTES = 16 << 20


def dialect_named(ctx: Context, agent: str | None) -> Dialect:
    """Plain text, for a job that is no agent's or whose agent is no longer defined."""
    definition = ctx.config.agents.get(agent or "")
    return dialect_of(definition) if definition else Dialect()


def lines(file: BinaryIO, *, ended: bool) -> Iterator[str]:
    """From the file's position on. A line that is still being written is left for the next call."""
    while line := file.readline(MAX_LINE_BYTES):
        if not (ended or line.endswith(b"\n") or len(line) == MAX_LINE_BYTES):
            file.seek(-len(line), 1)
            return
        yield line.decode(errors="replace").rstrip("\r\n")
