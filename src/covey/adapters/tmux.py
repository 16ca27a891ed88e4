"""Workers as panes of one tmux session for each repository.

Only that session's own options are set. Panes are addressed by the ids that tmux returns, and known
by the command that started them, which they have from their first instant.
"""

import os
import re
import shutil
import subprocess
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from covey.core.config.schema import Config
from covey.core.errors import CoveyError, UsageError
from covey.core.launch import inherited
from covey.ports.terminal import Surface
from covey.store.folder import StateFolder

Order = Sequence[str]

_PANE = (
    "#{session_id} #{window_id} #{pane_id} #{pane_dead} #{@covey}\t#{session_name}"
    "\t#{socket_path}\t#{pane_start_command}\t#{pane_title}"
)
_NO_SERVER = re.compile("no server running|error connecting to|server exited|no current target")
_ENDED = "ended (#{?pane_dead_signal,signal #{pane_dead_signal},status #{pane_dead_status}})"
_GO_ON = "`covey start #{@covey_task}` goes on"
_WINDOW_OPTIONS = {
    "remain-on-exit": "on",
    "remain-on-exit-format": f"The agent {_ENDED}. {_GO_ON}.",
    "automatic-rename": "on",
    "automatic-rename-format": "#{=/20/…:@covey_task}"
    "#{?#{==:#{window_panes},1},,+#{e|-:#{window_panes},1}}",
}
_BORDER_OPTIONS = {
    "pane-border-status": "top",
    "pane-border-lines": "double",
    "pane-active-border-style": "fg=cyan,bold",
    "pane-border-format": f" #{{@covey_task}} #{{?pane_dead,ended: {_GO_ON} ,}}",
}


class _Pane(NamedTuple):
    session: str
    window: str
    surface: Surface
    in_our_session: bool


class Tmux:
    def __init__(self, folder: StateFolder, project: str, env: Mapping[str, str]) -> None:
        self._id, self._lock, self._env = folder.id, folder.lock("tmux"), inherited(env)
        self._session = f"covey-{re.sub(r'[^A-Za-z0-9_-]', '-', project)[:24]}-{folder.id[:4]}"
        self._launch = re.compile(rf"/{folder.id}/{folder.launches.name}/(\w+)\W*$")

    def check(self) -> None:
        if shutil.which("tmux", path=self._env.get("PATH")) is None:
            raise UsageError(
                "tmux is not installed", "install tmux 3.2 or newer; `covey go` works without it"
            )

    def open(self, argv: Sequence[str], label: str, config: Config) -> str:
        run = ("-d", "-P", "-F", "#{pane_id} #{socket_path}", "-c", "/", "--", *argv)
        with self._lock.hold():
            ours = [pane for pane in self._panes(None) if pane.in_our_session]
            made, size = self._split(ours, run, config) or (self._window(ours, run, config), 1)
            pane, server = made.split(" ", 1)
            self._run(
                server,
                ("set-option", "-p", "-t", pane, "@covey_task", label.replace("#", "##")),
                ("select-layout", "-t", pane, "tiled" if size > 2 else "even-horizontal"),
            )
        return server

    def surfaces(self, server: str | None) -> dict[str, Surface]:
        if shutil.which("tmux", path=self._env.get("PATH")) is None:
            return {}
        return {p.surface.launch: p.surface for p in self._panes(server) if p.surface.launch}

    def screen(self, surface: Surface) -> str:
        return self._run(surface.server, ("capture-pane", "-p", "-J", "-t", surface.pane))

    def paste(self, surface: Surface, text: str) -> None:
        buffer = f"covey-{surface.launch}"
        self._run(
            surface.server,
            ("load-buffer", "-b", buffer, "-"),
            ("paste-buffer", "-p", "-r", "-d", "-b", buffer, "-t", surface.pane),
            stdin=text,
        )

    def submit(self, surface: Surface) -> None:
        self._run(surface.server, ("send-keys", "-t", surface.pane, "Enter"))

    def close(self, surface: Surface) -> None:
        with self._lock.hold():
            # It may have gone by itself, and its id may be another server's by now.
            if surface.launch in self.surfaces(surface.server):
                self._run(surface.server, ("kill-pane", "-t", surface.pane))

    def attach(self, surface: Surface) -> None:
        target = ("-t", surface.pane)
        self._run(surface.server, ("select-window", *target), ("select-pane", *target))
        if self._env.get("TMUX", "").rsplit(",", 2)[0] == surface.server:
            self._run(surface.server, ("switch-client", *target))
            return
        env = {name: value for name, value in self._env.items() if name != "TMUX"}
        subprocess.run(["tmux", "-S", surface.server, "attach-session", *target], env=env)

    def _split(self, ours: list[_Pane], run: Order, config: Config) -> tuple[str, int] | None:
        """Into the first window of workers with room. Returns the pane, and the new count."""
        sizes = Counter(pane.window for pane in ours)
        last = {pane.window: pane for pane in ours if pane.surface.launch}
        for window, pane in last.items():
            if sizes[window] < config.layout.panes_per_window:
                try:
                    split = ("split-window", "-t", pane.surface.pane, *run)
                    return self._run(None, split), sizes[window] + 1
                except CoveyError as error:
                    if "no space" not in error.cause:
                        raise
        return None

    def _window(self, ours: list[_Pane], run: Order, config: Config) -> str:
        """Its options are set in the same call, before an agent that fails at once could end."""
        session = ours[0].session if ours else f"={self._session}"
        window = f"{session}:{{end}}"
        orders: list[Order] = [("new-window", "-a", "-t", window, *run)]
        if not ours:
            columns, lines = shutil.get_terminal_size((200, 50))
            orders = [
                ("new-session", "-s", self._session, "-x", f"{columns}", "-y", f"{lines}", *run)
            ]
            mouse = "on" if config.mouse else "off"
            own = {"@covey": self._id, "mouse": mouse, "destroy-unattached": "off"}
            orders += [("set-option", "-t", window, *option) for option in own.items()]
        options = _WINDOW_OPTIONS | (_BORDER_OPTIONS if config.layout.border_affordances else {})
        orders += [("set-option", "-q", "-w", "-t", window, *option) for option in options.items()]
        try:
            return self._run(None, *orders)
        except CoveyError as error:
            # A server whose last pane has just closed still takes calls while it shuts down.
            if ours or not _NO_SERVER.search(error.cause):
                raise
            return self._run(None, *orders)

    def _panes(self, server: str | None) -> list[_Pane]:
        try:
            listing = self._run(server, ("list-panes", "-a", "-F", _PANE))
        except CoveyError as error:
            if _NO_SERVER.search(error.cause):
                return []
            raise
        panes = []
        for line in filter(lambda line: line.count("\t") >= 4, listing.split("\n")):
            ids, name, socket, command, title = line.split("\t", 4)
            session, window, pane, dead, tag = ids.split(" ", 4)
            launch = self._launch.search(command)
            surface = Surface(socket, pane, launch[1] if launch else "", dead != "1", title)
            panes.append(_Pane(session, window, surface, tag == self._id or name == self._session))
        return panes

    def _run(self, server: str | None, *orders: Order, stdin: str = "") -> str:
        """Several commands in one call. tmux takes a final ";" for the end of one."""
        words = [
            word
            for order in orders
            for word in (*(w[:-1] + r"\;" if w.endswith(";") else w for w in order), ";")
        ]
        done = subprocess.run(
            ["tmux", "-u", *(("-S", server) if server else ()), *words[:-1]],
            input=stdin.encode(),
            capture_output=True,
            env=self._env,
            cwd="/",
            start_new_session=True,
        )
        if done.returncode or done.stderr.startswith(b"error "):
            raise CoveyError(f"tmux {orders[0][0]} failed: {os.fsdecode(done.stderr).strip()}")
        return os.fsdecode(done.stdout).removesuffix("\n")
