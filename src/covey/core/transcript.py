"""What a headless agent says, whichever CLI it is."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Literal

from msgspec import Struct

from covey.core.text import one_line
from covey.core.usage import Usage


class Said(Struct, frozen=True):
    text: str
    partial: bool = False
    """One piece of a message that is streamed."""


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
    model: str | None = None


class Spent(Struct, frozen=True):
    usage: Usage
    running_total: bool = False
    """It counts the whole conversation, earlier launches too."""


class Outcome(Struct, frozen=True):
    kind: Literal["done", "failed", "logged-out", "limited"]
    detail: str = ""
    until: float | None = None
    """When the limit ends, if the agent said so."""


Happening = Said | UsedTool | Denied | Named | Spent | Outcome


def joined(happenings: Iterable[Happening]) -> Iterator[Happening]:
    """With the pieces of each streamed message put together."""
    for streamed, run in groupby(happenings, lambda each: isinstance(each, Said) and each.partial):
        if streamed:
            yield Said("".join(each.text for each in run if isinstance(each, Said)))
        else:
            yield from run


class Summary:
    """What the happenings of one launch add up to."""

    def __init__(self, counted: Usage) -> None:
        self.conversation: str | None = None
        self.model: str | None = None
        self.outcome: Outcome | None = None
        self.denials: list[Denied] = []
        self._said: list[str] = []
        self._streaming = False
        self.running_total = counted
        self._counted, self._steps = counted, Usage()

    def take(self, happening: Happening) -> None:
        match happening:
            case Named():
                self.conversation = happening.conversation or self.conversation
                self.model = happening.model or self.model
            case Outcome():
                earlier = self.outcome.until if self.outcome else None
                until = (earlier or happening.until) if happening.kind == "limited" else None
                self.outcome = Outcome(happening.kind, one_line(happening.detail, 300), until)
            case Denied():
                self.denials.append(Denied(one_line(happening.tool), one_line(happening.detail)))
            case Said(partial=True) if self._streaming:
                self._said.append(happening.text)
            case Said() if happening.partial or happening.text.strip():
                self._said = [happening.text]
            case Spent(running_total=True) if happening.usage != Usage():
                self.running_total = happening.usage
            case Spent():
                self._steps += happening.usage
        self._streaming = isinstance(happening, Said) and happening.partial

    @property
    def last_said(self) -> str:
        return "".join(self._said)

    @property
    def usage(self) -> Usage:
        return self._steps + self.running_total.since(self._counted)
