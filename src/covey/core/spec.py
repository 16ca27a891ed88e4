"""What a task keeps of the spec that it came from."""

import shlex
from collections.abc import Iterable, Sequence

from msgspec import Struct

_CHANGE = "{{CHANGE_ID}}"


class SpecRef(Struct, frozen=True, kw_only=True, omit_defaults=True):
    id: str
    change: str
    """What `{{CHANGE_ID}}` stands for."""
    path: str
    """Of its main file, in the repository."""
    requirements: tuple[str, ...] = ()
    """The ids that a plan must cover, such as FR-01 and SC-01."""
    unchanged: tuple[str, ...] = ()
    """Those of them that need no new test."""
    format: str = ""
    boxes: tuple[str, ...] = ()
    """The keys of the checkboxes that landing ticks. With none, it sets the file's status."""


def for_changes(gates: Iterable[tuple[str, str]], changes: Sequence[str]) -> list[tuple[str, str]]:
    """(gate, command), where a command that names the change comes once for each."""
    return [
        (gate, command.replace(_CHANGE, shlex.quote(change)))
        for gate, command in gates
        for change in (changes if _CHANGE in command else [""])
    ]
