"""What a tool is: a struct of its arguments, whose docstring is what the model reads."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any, ClassVar, NamedTuple, Self

import msgspec
from msgspec import Meta

from covey.app.context import Context
from covey.core.errors import UsageError
from covey.core.talk.mail import Letter, Message
from covey.core.text import escaped

MAX_CHARACTERS = 40_000
"""Room for the longest message, and below what Claude Code takes from one call."""


class Seat(NamedTuple):
    """Who calls a tool."""

    ctx: Context
    sender: str
    post: Callable[[Letter], Message]


class Tool(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: ClassVar[str]
    read_only: ClassVar[bool] = False
    destructive: ClassVar[bool] = False

    def run(self, seat: Seat) -> Iterable[str]:
        """The result, in pieces. Only as many are taken as fit."""
        raise NotImplementedError

    def result(self, seat: Seat) -> str:
        return _page(self.run(seat), 0, "(Cut off here.)")

    @classmethod
    def description(cls) -> str:
        return " ".join(inspect.cleandoc(cls.__doc__ or "").split())

    @classmethod
    def schema(cls) -> dict[str, Any]:
        schema: dict[str, Any] = msgspec.json.schema_components([cls])[1][cls.__name__]
        return {key: value for key, value in schema.items() if key not in ("title", "description")}

    @classmethod
    def given(cls, arguments: Mapping[str, Any]) -> Self:
        try:
            return msgspec.convert(arguments, cls, strict=False)
        except msgspec.ValidationError as error:
            takes = ", ".join(cls.__struct_fields__) or "no arguments"
            raise UsageError(str(error), f"{cls.name} takes {takes}") from None


class Report(Tool, frozen=True, kw_only=True):
    """A tool that changes nothing, and so can be called again for the next page."""

    read_only = True
    offset: Annotated[int, Meta(ge=0, description="Where to go on, if a result was cut.")] = 0

    def result(self, seat: Seat) -> str:
        more = f"(There is more: call again with offset={self.offset + MAX_CHARACTERS}.)"
        return _page(self.run(seat), self.offset, more)


def lines(rows: Iterable[Mapping[str, object]]) -> list[str]:
    """JSON, one object a line, without the empty values that would only cost tokens."""
    kept = ({k: v for k, v in row.items() if v not in (None, "", (), [])} for row in rows)
    return [msgspec.json.encode(row).decode() + "\n" for row in kept]


def _page(pieces: Iterable[str], offset: int, more: str) -> str:
    text = ""
    for piece in pieces:
        piece = escaped(piece)
        text += piece[offset:]
        offset = max(offset - len(piece), 0)
        if len(text) > MAX_CHARACTERS:
            return f"{text[:MAX_CHARACTERS]}\n{more}"
    return text.rstrip("\n") or "There is nothing."
