"""Starting the broker.

The launcher binds both sockets and hands them to a shell loop, which runs the broker again whenever
that fails. The sockets outlive each run, so a call that comes early or in between simply waits.
"""

import fcntl
import os
import socket
import stat
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from covey.core.config.broker import BrokerSettings
from covey.core.errors import CoveyError, UsageError
from covey.core.launch import MARK, inherited
from covey.ports.broker import Address
from covey.ports.repository import Place
from covey.ports.runner import Runner
from covey.store.folder import StateFolder
from covey.store.locks import Lock

# It gives up after 100 crashes. Status 75 is no crash: that broker made way for a newer one.
_LOOP = 'n=0; until "$@"; do n=$((n + ($? != 75))); [ $n -lt 100 ] || exit; sleep 0.1; done'
_LONGEST_SOCKET_PATH = 100
_EXPOSED = (
    "with [broker] bind = {!r}, other machines can reach the broker. Its traffic is not encrypted,"
    " tokens included; an SSH tunnel to the default address is safer"
)


class LocalBroker:
    def __init__(
        self,
        folder: StateFolder,
        place: Place,
        runner: Runner,
        env: Mapping[str, str],
        notify: Callable[[str], None],
    ) -> None:
        self._notify = notify
        self._place, self._runner, self._env = place, runner, env
        self._id, self._files = folder.id, folder.path / "broker"
        self._starting = folder.lock("broker")
        self._mark = f"broker-{folder.id}"

    def ensure(self, settings: BrokerSettings) -> Address:
        with self._starting.hold():
            self._files.mkdir(0o700, exist_ok=True)
            (self._files / "wanted").touch()
            if (self._files / "leaving").exists() or not self.running():
                self._start(settings)
            return Address((self._files / "url").read_text(), self._socket_path())

    def running(self) -> bool:
        return Lock(self._files / "alive").is_held()

    def crashed(self) -> bool:
        started, left = ((self._files / name).exists() for name in ("url", "leaving"))
        return started and not left and not self.running()

    def stop(self) -> None:
        with self._starting.hold():
            if self._files.exists():
                self._close()
                self._runner.end([self._mark])

    def may_leave(self, quiet_seconds: float) -> bool:
        with self._starting.hold(wait=False) as taken:
            if not taken or time.time() - (self._files / "wanted").stat().st_mtime < quiet_seconds:
                return False
            self._close()
            return True

    def user_token(self) -> str:
        path = self._files.parent / "token"
        if not path.exists():
            draft = path.with_name(f"token.{os.urandom(4).hex()}")
            draft.touch(0o600)
            draft.write_text(os.urandom(32).hex())
            with suppress(FileExistsError):
                os.link(draft, path)
            draft.unlink()
        return path.read_text()

    def _close(self) -> None:
        (self._files / "leaving").touch()
        with suppress(OSError, CoveyError):
            path = self._socket_path()
            path.unlink(missing_ok=True)
            path.parent.rmdir()

    def _start(self, settings: BrokerSettings) -> None:
        self.user_token()
        with ExitStack() as stack:
            alive = stack.enter_context(open(self._files / "alive", "w"))
            fcntl.flock(alive, fcntl.LOCK_EX)
            (self._files / "leaving").unlink(missing_ok=True)
            network = stack.enter_context(self._bind(settings))
            local = stack.enter_context(socket.socket(socket.AF_UNIX))
            self._socket_path().unlink(missing_ok=True)
            local.bind(str(self._socket_path()))
            local.listen(1024)
            log = stack.enter_context(open(self._files / "log", "wb"))
            sockets = [str(each.fileno()) for each in (local, network)]
            home = str(self._place.main or self._place.common_dir)
            program = (sys.executable, "-P", "-m", "covey.entry.broker", home, *sockets)
            loop = subprocess.Popen(
                ["/bin/sh", "-c", _LOOP, "covey-broker", *program],
                stdin=alive,  # Held for as long as the loop or the broker lives, and by no child.
                stdout=log,
                stderr=log,
                cwd="/",
                env=inherited(self._env) | {MARK: self._mark},
                pass_fds=[local.fileno(), network.fileno()],
                start_new_session=True,
            )
        threading.Thread(target=loop.wait, daemon=True).start()

    def _bind(self, settings: BrokerSettings) -> socket.socket:
        """The port of last time if that is free, so that running workers keep their address."""
        from ipaddress import ip_address

        url = self._files / "url"
        last = int(url.read_text().rpartition(":")[2] or 0) if url.exists() else 0
        six = ":" in settings.bind
        for port in [settings.port] if settings.port else [last, 0]:
            try:
                family = socket.AF_INET6 if six else socket.AF_INET
                bound = socket.create_server((settings.bind, port), family=family, backlog=1024)
            except OSError as error:
                problem = str(error.strerror).partition(" (while")[0]
                continue
            if not ip_address(bound.getsockname()[0]).is_loopback:
                self._notify(_EXPOSED.format(settings.bind))
            host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.bind, settings.bind)
            url.write_text(f"http://{f'[{host}]' if six else host}:{bound.getsockname()[1]}")
            return bound
        raise UsageError(
            f"the broker cannot listen on {settings.bind}:{settings.port}: {problem}",
            "each repository needs its own [broker] port; leave it unset to get a free one",
        )

    def _socket_path(self) -> Path:
        """Alone in its folder, which a sandboxed worker is given."""
        folder = self._files / "run"
        if len(os.fsencode(folder / "socket")) > _LONGEST_SOCKET_PATH:
            folder = Path(f"/tmp/covey-{os.getuid()}-{self._id}")
        folder.mkdir(0o700, exist_ok=True)
        about = folder.lstat()
        if about.st_uid != os.getuid() or about.st_mode != stat.S_IFDIR | 0o700:
            raise CoveyError(f"{folder} is not private to you", "delete it")
        return folder / "socket"
