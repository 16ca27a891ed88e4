"""What the scripted model does, in terms that no wire protocol owns.

The next step is a function of the conversation alone. Retries, resumed conversations and agents
that run side by side therefore cannot put a script out of step.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

INPUT_TOKENS = 1000
OUTPUT_TOKENS = 50

Json = dict[str, Any]


@dataclass(frozen=True)
class Say:
    """Answer in words, which ends the agent's turn."""

    text: str


@dataclass(frozen=True)
class Shell:
    command: str


@dataclass(frozen=True)
class Write:
    """Create or replace a file. The path is relative to the agent's working directory."""

    path: str
    text: str


@dataclass(frozen=True)
class Call:
    """Call a tool by the name that one particular CLI gives it."""

    tool: str
    arguments: Json


@dataclass(frozen=True)
class Fail:
    """Answer with an HTTP error. That adds no assistant turn, so a retry fails as well."""

    status: int


Reply = Say | Shell | Write | Call
Step = Reply | Fail


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    text: str


def next_step(scripts: Mapping[str, Sequence[Step]], messages: Sequence[Message]) -> Step:
    """Play the script named by the latest user message that holds a marker."""
    played = 0
    for message in reversed(messages):
        if message.role == "assistant":
            played += 1
        elif message.role == "user" and (found := [m for m in scripts if m in message.text]):
            steps = scripts[max(found, key=len)]
            return steps[played] if played < len(steps) else Say("done")
    return Say("done")
