"""One Markdown file: its front matter, headings and checkboxes, each with its place."""

import re
import unicodedata
from collections import Counter
from functools import cached_property
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from covey.core.verdict import digest
from covey.specs.front import FrontMatter
from covey.specs.model import Problem, Source, Unreadable

MAX_BYTES = 512 << 10
_PARSER = MarkdownIt("commonmark").enable("table").disable(["inline", "text_join"])
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_BOX = re.compile(r"\s*(?:[-*+]|\d{1,9}[.)])\s*\[(\s*|\s*[^\]\s]\s*(?=\](?![(\[])))\]")
_STRAY_BOX = re.compile(r"\s*[•·–—]?\s*\[ \]\s+\S")
_SPACES = str.maketrans("\u00a0\u202f\u3000", "   ")
_TASK_ID = re.compile(r"[*_`\[]*(T\d+[a-z]?)(?![^\W_])")


class Heading(NamedTuple):
    line: int
    level: int
    text: str


class Box(NamedTuple):
    line: int
    last: int
    """The last line of its list item."""
    columns: tuple[int, int]
    mark: str
    text: str
    id: str | None
    key: str
    """Finds it again in a later version of the file."""

    @property
    def done(self) -> bool:
        return self.mark.strip() in ("x", "X")


class Document:
    """Lines count from 1. `bom + "".join(lines)` is the file, byte for byte."""

    def __init__(self, path: str, data: bytes) -> None:
        if len(data) > MAX_BYTES:
            raise Unreadable(path, 1, "a spec file may have 512 KiB; split it")
        try:
            text = data.decode()
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise Unreadable(path, line, "it is not UTF-8; save it as UTF-8") from None
        if (at := text.find("\0")) >= 0:
            line = text.count("\n", 0, at) + 1
            raise Unreadable(path, line, "it holds a NUL byte; save it as UTF-8 text")
        self.path, self.data, self.bom = path, data, "\ufeff" * text.startswith("\ufeff")
        self.lines: list[str] = _LINE.findall(text.removeprefix(self.bom))
        self._spaced = [line.translate(_SPACES) for line in self.lines]
        self.front = FrontMatter(path, self._spaced)

    def between(self, first: int, last: int) -> str:
        return "\n".join(line.rstrip("\r\n") for line in self.lines[first - 1 : last]).strip()

    @property
    def body(self) -> str:
        return self.between(self.front.end + 1, len(self.lines))

    @property
    def source(self) -> Source:
        return Source(self.path, self.body)

    @property
    def title(self) -> str | None:
        return self.front.text("title") or next(
            (h.text for h in self.headings if h.level == 1), None
        )

    @cached_property
    def headings(self) -> list[Heading]:
        return [
            Heading(token.map[0] + 1, int(token.tag[1]), plain(self._tokens[index + 1].content))
            for index, token in enumerate(self._tokens)
            if token.type == "heading_open" and token.map
        ]

    def end_of(self, heading: Heading) -> int:
        later = (h for h in self.headings if h.line > heading.line and h.level <= heading.level)
        return next((each.line - 1 for each in later), len(self.lines))

    @cached_property
    def prose(self) -> dict[int, str]:
        """The lines outside front matter, code fences and comments."""
        hidden = {n for token in self._asides for n in range(*token.map or (0, 0))}
        numbers = range(self.front.end, len(self.lines))
        return {n + 1: self._spaced[n].rstrip("\r\n") for n in numbers if n not in hidden}

    @cached_property
    def boxes(self) -> list[Box]:
        boxes, seen = [], Counter[str]()
        for number, line in self.prose.items():
            if found := _BOX.match(line):
                text = " ".join(unicodedata.normalize("NFC", line[found.end() :]).split())
                task = named[1] if (named := _TASK_ID.match(text)) else None
                seen[name := task or digest(text)[:10]] += 1
                key = name if seen[name] == 1 else f"{name}.{seen[name]}"
                last = self.item_ends.get(number, number)
                boxes.append(Box(number, last, found.span(1), found[1], text, task, key))
        return boxes

    @cached_property
    def item_ends(self) -> dict[int, int]:
        """The last line of each list item, by its first."""
        items = (token.map for token in self._tokens if token.type == "list_item_open")
        return {span[0] + 1: span[1] for span in items if span}

    @property
    def problems(self) -> list[Problem]:
        """What would lose tasks without a word."""
        found = [
            self.problem(token.map[0] + 1, "this is never closed, and hides the tasks below it")
            for token in self._asides
            if token.map and not self._is_closed(token)
            if any(map(_BOX.match, self.lines[slice(*token.map)]))
        ]
        for number, line in self.prose.items():
            if _STRAY_BOX.match(line):
                found.append(self.problem(number, "a task begins with `- [ ]`"))
            elif line.startswith("\x1b"):
                found.append(self.problem(number, "it begins with a terminal's escape code"))
        return found

    def problem(self, line: int, text: str) -> Problem:
        return Problem(self.path, line, text)

    def warning(self, line: int, text: str) -> Problem:
        return Problem(self.path, line, text, "warning")

    def _is_closed(self, token: Token) -> bool:
        first, end = token.map or (0, 0)
        if token.type == "fence":
            return end - first > 1 and self.lines[end - 1].lstrip(" \t>").startswith(token.markup)
        return "-->" in token.content

    @cached_property
    def _asides(self) -> list[Token]:
        return [
            token
            for token in self._tokens
            if token.type == "fence"
            or (token.type == "html_block" and token.content.lstrip().startswith("<!--"))
        ]

    @cached_property
    def _tokens(self) -> list[Token]:
        lines = (line.rstrip("\r\n") for line in self._spaced[self.front.end :])
        return _PARSER.parse("\n" * self.front.end + "\n".join(lines))


def plain(text: str) -> str:
    """Without the marks of emphasis and code."""
    return " ".join(re.sub(r"[*`]", "", text).split())
