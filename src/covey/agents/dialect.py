"""What cannot be said of a CLI in TOML. The base class is the dialect of a CLI that Covey does not
know: its output is text, and its exit status is its outcome."""

from collections.abc import Iterator, Mapping

from covey.core.launch import Extras, Launch
from covey.core.transcript import Happening, Said


class Dialect:
    markers: frozenset[str] = frozenset()
    """Variables by which the CLI tells its children that they run inside it."""

    def extras(self, launch: Launch) -> Extras:
        return Extras()

    def knows(self, conversation: str, env: Mapping[str, str]) -> bool:
        """Whether a conversation that was launched can be resumed."""
        return True

    def read(self, line: str) -> Iterator[Happening]:
        """One line of headless output."""
        yield Said(line)
