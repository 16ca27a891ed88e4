"""Ending all that came of a launch, found by a mark in the environment that children inherit."""

import os
import signal
import threading
import time
from collections.abc import Collection
from contextlib import suppress

import psutil

from covey.adapters.shim import GRACE_SECONDS
from covey.core.launch import MARK

_GONE = (psutil.Error, OSError)
_SEARCHING = threading.Lock()
"""Searches in several threads at once take far longer than in turn."""


def end_marked(marks: Collection[str]) -> None:
    """TERM, then KILL for what is left after the grace time."""
    deadline = time.monotonic() + GRACE_SECONDS
    targets: set[psutil.Process] = set()
    # Looked for again after each round, since a dying process may start another.
    while True:
        with _SEARCHING:
            found = _marked(marks) - targets
        if not found:
            return
        targets |= found
        _signal(found, signal.SIGTERM, signal.SIGCONT)
        if stubborn := _wait(found, deadline):
            _signal(stubborn, signal.SIGKILL)
            _wait(stubborn, time.monotonic() + GRACE_SECONDS)


def _marked(marks: Collection[str]) -> set[psutil.Process]:
    """Marked processes, and those that shed their environment but not their parent or session."""
    found: dict[psutil.Process, int] = {}
    others: list[tuple[psutil.Process, int]] = []
    own_session = os.getsid(0)
    for pid in psutil.pids():
        with suppress(*_GONE):
            session = os.getsid(pid)
            if session in (0, own_session):
                continue
            process = psutil.Process(pid)
            if _mark(process) in marks:
                found[process] = session
            else:
                others.append((process, session))
    parents = {}
    for process, _ in others if found else ():
        with suppress(*_GONE):
            parents[process] = process.ppid()
    strangers = {process.pid for process, _ in others}
    while True:
        pids = {process.pid for process in found}
        # Not a session that somebody else leads, as when a person runs a worker's command by hand.
        sessions = set(found.values()) - (strangers - pids)
        more = {
            process: session
            for process, session in others
            if process not in found and (session in sessions or parents.get(process) in pids)
        }
        if not more:
            return set(found)
        found |= more


def _mark(process: psutil.Process) -> str | None:
    try:
        return process.environ().get(MARK)
    except _GONE:
        return None


def _signal(processes: Collection[psutil.Process], *numbers: int) -> None:
    for process in processes:
        with suppress(*_GONE):
            for number in numbers:
                process.send_signal(number)


def _wait(processes: Collection[psutil.Process], deadline: float) -> list[psutil.Process]:
    """Those still running at the deadline. psutil's own wait takes a zombie for alive."""
    pause = 0.001
    while (left := list(filter(_running, processes))) and time.monotonic() < deadline:
        time.sleep(pause)
        pause = min(pause * 2, 0.05)
    return left


def _running(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except _GONE:
        return False
