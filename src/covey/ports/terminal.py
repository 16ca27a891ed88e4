"""Where interactive workers are shown. `server` is what `open` returned for the surface."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

from covey.core.config.schema import Config


class Surface(NamedTuple):
    server: str
    pane: str
    launch: str
    alive: bool
    title: str


class Recording(Protocol):
    def read(self) -> Iterator[bytes | None]:
        """What the pane wrote since the last call. None stands for output that was dropped."""


class Terminal(Protocol):
    def check(self) -> None:
        """Fails, with what to install, if there is no terminal to drive."""

    def open(self, argv: Sequence[str], label: str, config: Config) -> str:
        """Run `argv`, which ends in the launch's id, in a new pane. Returns the server."""

    def surfaces(self, server: str | None) -> dict[str, Surface]:
        """This repository's panes, by launch. None is the server that `open` would use."""

    def screen(self, surface: Surface) -> str: ...

    def history(self, surface: Surface) -> str | None:
        """Its scrollback and screen, with colour codes. None if the pane has gone."""

    def recording(self, launch: str) -> Recording | None:
        """None if logging was off for that launch."""

    def paste(self, surface: Surface, text: str) -> None: ...

    def submit(self, surface: Surface) -> None: ...

    def close(self, surface: Surface) -> None: ...

    def attach(self, surface: Surface) -> None:
        """Show it in the caller's terminal. Returns when the person detaches."""

    def detach(self, server: str | None) -> None:
        """Send away every client that shows this repository's session. The workers go on."""
