"""OS locks. The kernel frees them when their holder dies, so none can go stale."""

import fcntl
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path


@contextmanager
def _flock(path: Path, mode: int) -> Iterator[bool]:
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        try:
            fcntl.flock(descriptor, mode)
        except BlockingIOError:
            taken = False
        else:
            taken = True
        yield taken
    finally:
        os.close(descriptor)


class Lock:
    """Excludes threads as well as processes, and is not re-entrant."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._request = path.with_name(path.name + ".wanted")

    @contextmanager
    def hold(self, *, wait: bool = True) -> Iterator[bool]:
        """Yields whether it was taken."""
        with _flock(self._path, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB)) as taken:
            yield taken

    @contextmanager
    def demand(self) -> Iterator[bool]:
        """Ask the holder to let go, then take it. The request ends with its maker."""
        with ExitStack() as held:
            with _flock(self._request, fcntl.LOCK_EX):
                held.enter_context(self.hold())
            yield True

    def wanted(self) -> bool:
        """Whether somebody has demanded it."""
        return Lock(self._request).is_held()

    def is_held(self) -> bool:
        if not self._path.exists():
            return False
        with _flock(self._path, fcntl.LOCK_SH | fcntl.LOCK_NB) as free:
            return not free


@contextmanager
def any_of(locks: Sequence[Lock], meanwhile: Callable[[], None]) -> Iterator[int]:
    """Hold the first that is free, and yield its index. `meanwhile` may raise to give up."""
    while True:
        meanwhile()
        for index, lock in enumerate(locks):
            with lock.hold(wait=False) as taken:
                if taken:
                    yield index
                    return
        time.sleep(0.02)
