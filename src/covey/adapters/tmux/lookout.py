"""Watching panes. A tmux server that has not been woken has had no output, so is not asked."""

import os
import time
from collections.abc import Sequence

from covey.adapters.tmux import Tmux
from covey.adapters.tmux.client import Client, NoSession
from covey.ports.lookout import Sighting
from covey.ports.terminal import Surface

_WINDOWS = "#{pane_id} #{window_activity} #{window_active_clients} #{pid}"


class TmuxLookout:
    def __init__(self, tmux: Tmux, client: Client) -> None:
        self._tmux, self._client = tmux, client
        self._pids: dict[str, int] = {}
        self._wakeups: dict[str, int | None] = {}

    def stirred(self, server: str) -> bool:
        wakeups = self._count_wakeups(server)
        return wakeups is None or wakeups != self._wakeups.get(server)

    def rest(self, server: str) -> None:
        time.sleep(0.02)  # It is still seeing off the client that has just asked it.
        self._wakeups[server] = self._count_wakeups(server)

    def sightings(self, server: str) -> dict[str, Sighting]:
        surfaces = self._tmux.surfaces(server)
        try:
            listing = self._client.run(
                server,
                ("list-panes", "-a", "-F", _WINDOWS),
                ("list-clients", "-F", "typed #{pane_id} #{client_activity}"),
            )
        except NoSession:
            return {}
        rows = [line.split() for line in listing.split("\n")]
        typed = {row[1]: float(row[2]) for row in sorted(rows) if row[:1] == ["typed"]}
        panes = {row[0]: row for row in rows if len(row) == 4}
        if panes:
            self._pids[server] = int(next(iter(panes.values()))[3])
        return {
            launch: Sighting(surface, float(row[1]), row[2] != "0", typed.get(surface.pane, 0))
            for launch, surface in surfaces.items()
            if (row := panes.get(surface.pane))
        }

    def screens(self, surfaces: Sequence[Surface]) -> dict[str, str]:
        found: dict[str, str] = {}
        # tmux limits the length of one call.
        for batch in (surfaces[start : start + 50] for start in range(0, len(surfaces), 50)):
            rule = os.urandom(8).hex()
            orders = [
                order
                for surface in batch
                for order in (
                    ("capture-pane", "-p", "-t", surface.pane),
                    ("display-message", "-p", rule),
                )
            ]
            try:
                printed = self._client.run(batch[0].server, *orders, harmless="can't find pane")
            except NoSession:
                break
            texts = (printed + "\n").split(f"{rule}\n")[:-1]
            found |= {surface.launch: text for surface, text in zip(batch, texts, strict=False)}
        return found

    def _count_wakeups(self, server: str) -> int | None:
        import psutil

        try:
            return psutil.Process(self._pids[server]).num_ctx_switches().voluntary
        except (KeyError, psutil.Error):
            return None
