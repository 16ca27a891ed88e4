"""How many checkouts to make ahead."""

from covey.core.task import Record

SLOW_SECONDS = 0.3
"""A checkout that is quicker than this is not worth a spare."""


class Spare(Record, frozen=True, kw_only=True):
    id: str
    commit: str
    fingerprint: str


def auto_count(*, seconds: float, files: int, size: int, free: int, tasks: int) -> int:
    """As many as there are tasks, from 2 to 8, in a tenth of the free disk at most."""
    # A busy machine makes any checkout slow, so the time alone does not decide.
    if seconds < SLOW_SECONDS or (files < 1000 and size < 50 << 20):
        return 0
    return min(max(tasks, 2), 8, free // 10 // size)
