"""Workers as panes of one tmux session for each repository.

Only the options of that session, and of its windows and panes, are set. Panes are addressed by the
ids that tmux returns, and known by the command that started them, which they have from their first
instant.
"""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from covey.adapters.tmux import layout
from covey.adapters.tmux.client import Client, NoSession, Order, script
from covey.adapters.tmux.recording import PaneLog
from covey.core.config.schema import Config
from covey.core.errors import UsageError
from covey.core.launch import inherited
from covey.ports.terminal import Surface
from covey.store.folder import StateFolder

_PANE = (
    "#{pane_id}\t#{pane_dead}#{pane_dead_status}#{pane_dead_signal}\t#{socket_path}"
    "\t#{pane_start_command}\t#{pane_title}"
)
# The agent waits for a line that is sent once its pane is set up, since a hook of the user's can
# hold the set-up back. Its echo keeps the top row free, which tmux 3.2 scrolls away at the end.
_HELD = 'read -r _ && exec "$@"'


class Tmux:
    def __init__(self, folder: StateFolder, project: str, env: Mapping[str, str]) -> None:
        self._folder, self._env = folder, inherited(env)
        self._client = Client(self._env)
        self._name = f"covey-{re.sub(r'[^A-Za-z0-9_-]', '-', project)[:24]}-{folder.id[:6]}"
        self._launch = re.compile(rf"/{folder.id}/{folder.launches.name}/(\w+)\W*$")

    def check(self) -> None:
        if not self._client.program:
            raise UsageError(
                "tmux is not installed", "install tmux 3.2 or newer; `covey go` works without it"
            )

    def open(self, argv: Sequence[str], label: str, config: Config) -> str:
        """One call of tmux, when the session is there under the name that it was given."""
        launch = Path(argv[-1]).name
        # A border that appears only at the end takes one more row.
        held = _HELD if config.layout.border_affordances else f"echo; {_HELD}"
        program = ("/bin/sh", "-c", held, "covey", *argv)
        run = ("-d", "-P", "-F", "#{socket_path}", "-c", "/", "--", *program)
        megabytes = config.logging.max_megabytes
        logger = self._log(launch).begin(megabytes << 20) if config.logging.enabled else None

        def make(session: str, *first: Order) -> str:
            pane = f"{session}:{{end}}"
            printed = self._client.run(
                None,
                *(first or [("new-window", "-a", "-t", pane, *run)]),
                *layout.dress(pane, label, config),
                *([("pipe-pane", "-t", pane, logger)] if logger else []),
                ("set-buffer", "-b", f"covey-{launch}", "\n"),
                _paste(launch, pane),
                layout.place(pane, config.layout),
                # A pane for which there turns out to be no room stays in its own window.
                harmless="no space|too small|can't find (pane|window)",
            )
            return printed.split("\n")[0]

        def find_or_create() -> str:
            if sessions := self._sessions(None):
                return make(next(iter(sessions)))
            return make(f"={self._name}", *layout.session(self._name, self._folder.id, run))

        with self._folder.lock("tmux").hold():
            with suppress(NoSession):
                return make(f"={self._name}")
            # A server whose last pane has just closed still takes calls while it shuts down.
            with suppress(NoSession):
                return find_or_create()
            return find_or_create()

    def surfaces(self, server: str | None) -> dict[str, Surface]:
        listing = self._list(server, "list-panes", "-a", "-F", _PANE)
        rows = [row for line in listing if len(row := line.split("\t", 4)) == 5]
        # Built with utempter, tmux can miss that a child ended, until another one does.
        if any(row[1] == "1" for row in rows):
            self._list(server, "run-shell", "-b", "true")
        return {
            launch[1]: Surface(socket, pane, launch[1], dead.startswith("0"), title)
            for pane, dead, socket, command, title in rows
            if (launch := self._launch.search(command))
        }

    def screen(self, surface: Surface) -> str:
        return self._client.run(surface.server, ("capture-pane", "-p", "-t", surface.pane))

    def history(self, surface: Surface) -> str | None:
        capture = ("capture-pane", "-p", "-e", "-J", "-S", "-", "-t", surface.pane)
        return self._if_there(surface, capture) or None

    def recording(self, launch: str) -> PaneLog | None:
        log = self._log(launch)
        return log if log.exists() else None

    def paste(self, surface: Surface, text: str) -> None:
        load = ("load-buffer", "-b", f"covey-{surface.launch}", "-")
        self._client.run(surface.server, load, _paste(surface.launch, surface.pane), stdin=text)

    def submit(self, surface: Surface) -> None:
        self._client.run(surface.server, ("send-keys", "-t", surface.pane, "Enter"))

    def close(self, surface: Surface) -> None:
        self._if_there(surface, ("kill-pane", "-t", surface.pane))

    def attach(self, surface: Surface) -> None:
        target = ("-t", surface.pane)
        select = (("select-window", *target), ("select-pane", *target))
        if self._env.get("TMUX", "").rsplit(",", 2)[0] == surface.server:
            self._client.run(surface.server, *select, ("switch-client", *target))
        else:
            self._client.run(surface.server, *select)
            self._client.attach(surface.server, surface.pane)

    def detach(self, server: str | None) -> None:
        for session, attached in self._sessions(server).items():
            if attached:
                order = ("detach-client", "-s", session)
                self._client.run(server, order, harmless="no current client")

    def _log(self, launch: str) -> PaneLog:
        return PaneLog(self._folder.jobs / launch)

    def _sessions(self, server: str | None) -> dict[str, bool]:
        """This repository's, whatever they are called by now, and whether each has a client."""
        listing = ("list-sessions", "-F", "#{session_id} #{session_attached} #{@covey}")
        rows = (line.split(" ", 2) for line in self._list(server, *listing))
        return {row[0]: row[1] != "0" for row in rows if row[2:] == [self._folder.id]}

    def _list(self, server: str | None, *order: str) -> list[str]:
        try:
            return self._client.run(server, order).split("\n") if self._client.program else []
        except NoSession:
            return []

    def _if_there(self, surface: Surface, order: Order) -> str:
        """The pane may have gone by itself, and its id may be another server's by now."""
        same = f"#{{m:*/{surface.launch}*,#{{pane_start_command}}}}"
        checked = ("if-shell", "-F", "-t", surface.pane, same, script(order))
        try:
            return self._client.run(surface.server, checked, harmless="can't find pane")
        except NoSession:
            return ""


def _paste(launch: str, pane: str) -> Order:
    return ("paste-buffer", "-p", "-r", "-d", "-b", f"covey-{launch}", "-t", pane)
