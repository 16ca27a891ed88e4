"""Watching many panes for little."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from covey.ports.terminal import Surface


class Sighting(NamedTuple):
    surface: Surface
    output_at: float
    """When its window last showed something new, rounded down to the second."""
    watched: bool
    """It is on somebody's screen."""
    typed_at: float
    """When a person last pressed a key in it."""


class Lookout(Protocol):
    def stirred(self, server: str) -> bool:
        """False only if the server has done nothing since the last `rest`. Starts no program."""

    def rest(self, server: str) -> None: ...

    def sightings(self, server: str) -> dict[str, Sighting]:
        """This repository's panes, by launch."""

    def screens(self, surfaces: Sequence[Surface]) -> dict[str, str]:
        """Of panes of one server, by launch. One that has gone may be left out."""
