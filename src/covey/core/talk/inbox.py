"""What waits for a person."""

from typing import Literal

from msgspec import Struct

ItemKind = Literal[
    "prompt", "question", "blocked", "conflict", "stuck", "mail", "approval", "failure"
]


class Answer(Struct, frozen=True, kw_only=True):
    allow: bool
    text: str = ""


class Item(Struct, frozen=True, kw_only=True):
    id: int | None = None
    """None for one that is only a task's stage."""
    kind: ItemKind
    task: str | None
    time: float
    text: str
    remedy: str = ""
    launch: str | None = None
    """Of one that ends with that launch."""
    relayed: bool = False
    """A hook waits for the answer to exactly this prompt."""
    choices: tuple[str, ...] = ()
    """Of an agent's own question dialog."""
    rule: str | None = None
    """What it has in common with other prompts, such as `Bash(npm test)`."""
    answer: Answer | None = None
    delivered: bool = False
