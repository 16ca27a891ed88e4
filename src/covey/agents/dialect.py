"""What cannot be said of a CLI in TOML.

The base class is the dialect of a CLI that Covey does not know: its output is text, and its exit
status is its outcome.
"""

from collections.abc import Iterator, Mapping

from covey.core.launch import Extras, Launch
from covey.core.task import Task
from covey.core.transcript import Happening, Outcome, Said


class Dialect:
    markers: frozenset[str] = frozenset()
    """Variables by which the CLI tells its children that they run inside it."""

    def extras(self, launch: Launch) -> Extras:
        return Extras()

    def conversation(self, task: Task, env: Mapping[str, str]) -> str | None:
        """Of a task that was launched before: the id to resume, or None if it never began."""
        return task.conversation.id

    def read(self, line: str) -> Iterator[Happening]:
        """One line of headless output. A "logged-out" outcome ends the job at once."""
        yield Said(line)

    def explain(self, errors: str) -> Outcome | None:
        """Why it failed without saying so in its output, from the end of its stderr."""
        return None
