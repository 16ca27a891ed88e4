"""Reading a plan's Markdown. Everything keeps its line number."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

import yaml
from markdown_it import MarkdownIt
from markdown_it.token import Token

_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(.*?)^---[ \t]*$", re.S | re.M)


class Field(NamedTuple):
    line: int
    value: Any
    """Text, or a list or a mapping of such."""


class Cell(NamedTuple):
    text: str = ""
    code: tuple[str, ...] = ()


class Row(NamedTuple):
    line: int
    cells: dict[str, Cell]
    """By their column's heading, in lower case."""


class Line(NamedTuple):
    number: int
    section: str
    text: str
    prose: str
    """The text without its code spans."""


class Document(NamedTuple):
    fields: dict[str, Field]
    unreadable: tuple[int, str] | None
    """Where and why the front matter is not YAML."""
    rows: list[Row]
    lines: list[Line]
    """Those outside the front matter and code blocks."""


def read_document(text: str) -> Document:
    text = re.sub(r"\r\n?", "\n", text)
    fields: dict[str, Field] = {}
    unreadable = None
    if found := _FRONT_MATTER.match(text):
        text = "\n" * found[0].count("\n") + text[found.end() :]
        try:
            fields = _fields(found[1])
        except yaml.MarkedYAMLError as error:
            unreadable = (
                error.problem_mark.line + 2 if error.problem_mark else 1,
                str(error.problem),
            )
        except (yaml.YAMLError, RecursionError):
            unreadable = (1, "it holds what YAML does not allow")
    tokens = MarkdownIt("commonmark", {"html": False}).enable("table").parse(text)
    return Document(fields, unreadable, list(_rows(tokens)), list(_lines(tokens, text.split("\n"))))


def _fields(text: str) -> dict[str, Field]:
    """Every scalar stays text, so that a file named `1.0` or `no` is a file."""
    root = yaml.compose(text, yaml.BaseLoader)
    if not isinstance(root, yaml.MappingNode):
        return {}
    values = yaml.load(text, yaml.BaseLoader)
    return {key.value: Field(key.start_mark.line + 2, values[key.value]) for key, _ in root.value}


def _rows(tokens: Sequence[Token]) -> Iterator[Row]:
    headings: list[str] = []
    for index, token in enumerate(tokens):
        if token.type != "tr_open" or token.map is None:
            continue
        inside = takewhile(lambda each: each.type != "tr_close", tokens[index:])
        cells = [_cell(each.children or []) for each in inside if each.type == "inline"]
        if tokens[index - 1].type == "thead_open":
            headings = [cell.text.lower() for cell in cells]
        else:
            yield Row(token.map[0] + 1, dict(zip(headings, cells, strict=False)))


def _cell(parts: Sequence[Token]) -> Cell:
    code = tuple(part.content.strip() for part in parts if part.type == "code_inline")
    return Cell("".join(part.content for part in parts).strip(), code)


def _lines(tokens: Sequence[Token], source: Sequence[str]) -> Iterator[Line]:
    section = ""
    for index, token in enumerate(tokens):
        if token.type != "inline" or token.map is None:
            continue
        if tokens[index - 1].type == "heading_open":
            section = token.content.strip().lower()
        runs: list[list[Token]] = [[]]
        for part in token.children or []:
            if part.type.endswith("break"):
                runs.append([])
            else:
                runs[-1].append(part)
        number = token.map[0]
        for run in runs:
            # A code span may hold a line break, which the parser has turned into a space.
            start = next((part.content.split()[0] for part in run if part.content.strip()), "")
            later = (n for n in range(number, token.map[1]) if start in source[n])
            number = next(later, number) + 1
            prose = "".join(part.content if part.type == "text" else " " for part in run)
            yield Line(number, section, _cell(run).text, prose)
