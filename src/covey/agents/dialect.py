"""What cannot be said of a CLI in TOML.

The base class is the dialect of a CLI that Covey does not know: its output is text, and its exit
status is its outcome.
"""

from collections.abc import Iterator, Mapping

from covey.agents.failures import refusal
from covey.core.launch import Extras, Launch
from covey.core.task import Task
from covey.core.transcript import Happening, Outcome, Said
from covey.core.usage import Usage


class Dialect:
    statuses: Mapping[int, Outcome] = {}
    """Exit statuses that say more than its output does."""

    def extras(self, launch: Launch) -> Extras:
        return Extras()

    def conversation(self, task: Task, env: Mapping[str, str]) -> str | None:
        """Of a task that was launched before: the id to resume, or None if it never began."""
        return task.conversation.id

    def spent(self, conversation: str, env: Mapping[str, str]) -> Usage | None:
        """For a CLI that reports running totals: the one from which a fork would count on."""
        return None

    def read(self, line: str) -> Iterator[Happening]:
        """One line of headless output. A "logged-out" outcome ends the job at once."""
        yield Said(line)

    def explain(self, errors: str, output: str) -> Outcome | None:
        """Why it failed without reporting an outcome, from the last lines that it wrote."""
        return refusal(errors) or refusal(output)
