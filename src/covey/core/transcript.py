"""What a headless agent says, whichever CLI it is."""

from typing import Literal

from msgspec import Struct


class Said(Struct, frozen=True):
    text: str


class UsedTool(Struct, frozen=True):
    tool: str
    detail: str


class Denied(Struct, frozen=True):
    """The agent's own permission rules refused a tool call."""

    tool: str
    detail: str


class Named(Struct, frozen=True):
    """The id by which the conversation can be resumed."""

    conversation: str


class Outcome(Struct, frozen=True):
    kind: Literal["done", "failed", "logged-out", "limited"]
    detail: str = ""


Happening = Said | UsedTool | Denied | Named | Outcome
