"""Wakes the processes that wait for the store to change. Each listens on a FIFO of its own."""

import os
import select
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


class Listener:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._poll = select.poll()
        self._poll.register(descriptor, select.POLLIN)

    def wait(self, timeout: float | None = None) -> bool:
        """Whether it has rung. Returns at once if it did since the last call."""
        rung = self._poll.poll(None if timeout is None else timeout * 1000)
        return bool(rung and os.read(self._descriptor, 1 << 16))


class Bell:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def ring(self) -> None:
        for name in os.listdir(self._folder):
            path = self._folder / name
            if path.suffix != ".fifo":
                continue
            try:
                descriptor = os.open(path, os.O_WRONLY | os.O_NONBLOCK)
            except OSError:  # Its listener is gone.
                path.unlink(missing_ok=True)
                continue
            with suppress(BlockingIOError, BrokenPipeError):
                os.write(descriptor, b".")
            os.close(descriptor)

    @contextmanager
    def listen(self) -> Iterator[Listener]:
        # Opened before it gets its name, or a ring could take it for abandoned.
        draft = self._folder / os.urandom(8).hex()
        os.mkfifo(draft, 0o600)
        descriptor = os.open(draft, os.O_RDWR | os.O_NONBLOCK)
        path = draft.rename(draft.with_suffix(".fifo"))
        try:
            yield Listener(descriptor)
        finally:
            path.unlink(missing_ok=True)
            os.close(descriptor)
