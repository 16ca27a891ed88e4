"""Which blocks of ports are given out, in all of this user's repositories."""

import errno
import os
import socket
import sys
from collections.abc import Callable

from msgspec import DecodeError, Struct, json

from covey.core.checkouts.provision import blocks
from covey.core.config.worktree import Ports
from covey.core.errors import CoveyError
from covey.store.folder import StateFolder
from covey.store.locks import Lock


class Lease(Struct, frozen=True):
    repository: str
    holder: str
    base: int
    first: int
    size: int


class Leases:
    def __init__(self, folder: StateFolder) -> None:
        self._folder = folder
        self._file = folder.path.parent / "ports.json"
        self._lock = Lock(folder.path.parent / "ports.lock")

    def take(self, holder: str, ports: Ports, exists: Callable[[str], bool]) -> int:
        """The first port of the holder's block. `exists` speaks for this repository's holders."""
        held = self._held(holder)
        if held is not None and (held.base, held.size) == (ports.base, ports.size):
            return held.first
        with self._lock.hold():
            others = [each for each in self._read() if each != held and self._stands(each, exists)]
            taken = [range(each.first, each.first + each.size) for each in others]
            block = next((b for b in blocks(ports, taken) if all(map(_is_free, b))), None)
            if block is None:
                raise CoveyError(
                    f"no block of ports is free from {ports.base} up",
                    "lower worktree.ports.base or stride, or remove tasks that are done",
                )
            lease = Lease(self._folder.id, holder, ports.base, block.start, ports.size)
            self._write([*others, lease])
        return block.start

    def release(self, holder: str) -> None:
        if (held := self._held(holder)) is not None:
            with self._lock.hold():
                self._write([each for each in self._read() if each != held])

    def _held(self, holder: str) -> Lease | None:
        wanted = (self._folder.id, holder)
        return next((e for e in self._read() if (e.repository, e.holder) == wanted), None)

    def _stands(self, lease: Lease, exists: Callable[[str], bool]) -> bool:
        if lease.repository == self._folder.id:
            return exists(lease.holder)
        try:
            git = (self._file.parent / lease.repository / "repository").read_bytes()
            with open(git + b"/covey/id") as file:
                return file.read() == lease.repository
        except OSError as error:
            return error.errno not in (errno.ENOENT, errno.ENOTDIR)

    def _read(self) -> list[Lease]:
        try:
            return json.decode(self._file.read_bytes(), type=list[Lease])
        except FileNotFoundError:
            return []
        except DecodeError:
            raise CoveyError(
                f"{self._file} is damaged", "delete it; each task gets ports at its next launch"
            ) from None

    def _write(self, leases: list[Lease]) -> None:
        draft = self._file.with_suffix(".new")
        with draft.open("wb", buffering=0) as file:
            file.write(json.encode(leases))
            os.fsync(file.fileno())
        draft.replace(self._file)


def _is_free(port: int) -> bool:
    for family, host in ((socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::1")):
        try:
            with socket.socket(family) as probe:
                # Overlooks closed connections; on macOS it would overlook wildcard listeners too.
                probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, sys.platform == "linux")
                probe.bind((host, port))
        except OSError as error:
            if error.errno in (errno.EADDRINUSE, errno.EACCES):
                return False
    return True
