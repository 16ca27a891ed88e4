"""A row of a terminal, and what is told of it."""

import re
import unicodedata
from functools import lru_cache
from itertools import groupby
from typing import Literal, NamedTuple

from msgspec import Struct


class Shown(NamedTuple):
    """One line of a pane. `coloured` holds no escape code but colours that Covey wrote itself."""

    text: str
    coloured: str


class Unlogged(Struct, frozen=True):
    """Output that is missing: it was the oldest of a full log, or logging was off."""

    why: Literal["dropped", "off"]


Pen = tuple[str, ...]
"""The codes in force: foreground, background, bold, dim, italic, underline, reverse, struck."""

PLAIN: Pen = ("",) * 8
_SETS = {"1": 2, "2": 3, "3": 4, "4": 5, "7": 6, "9": 7}
_CLEARS = {
    "39": [0],
    "49": [1],
    "22": [2, 3],
    "23": [4],
    "24": [5],
    "4:0": [5],
    "27": [6],
    "29": [7],
}
_CODE = re.compile(r"[345]8(?:;5;\d*|;2;\d*;\d*;\d*)|[\d:]+|(?<![\d:])(?=;|$)")
_COLOUR = re.compile(r"(?:([39])|4|10)(?:[0-7]|8[:;][\d:;]+)")


@lru_cache(4096)
def restyled(pen: Pen, codes: str) -> Pen:
    """Codes that hide text or make it blink are left out."""
    slots = list(pen)
    for code in (each.lstrip("0") for each in _CODE.findall(codes)):
        if not code:
            slots = list(PLAIN)
        elif code in _CLEARS:
            slots = ["" if slot in _CLEARS[code] else each for slot, each in enumerate(slots)]
        elif colour := _COLOUR.fullmatch(code):
            slots[0 if colour[1] else 1] = code
        elif (kind := code.partition(":")[0]) in _SETS:
            slots[_SETS[kind]] = kind
    return tuple(slots)


def cells(text: str) -> list[str]:
    """Marks for the letter before, then one for each column. A wide letter's second is empty."""
    if text.isascii():
        return ["", *text]
    found = [""]
    for letter in text:
        width = _width(letter)
        if width == 0:
            found[-1] += letter
        else:
            found += (letter, "") if width == 2 else (letter,)
    return found


@lru_cache(4096)
def _width(letter: str) -> int:
    if unicodedata.category(letter) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(letter) in "WF" else 1


class Row:
    def __init__(self) -> None:
        self._cells: list[str] = []
        self._pens: list[Pen] = []
        self._shown: Shown | None = Shown("", "")

    def splice(self, start: int, end: int | None, new: list[str], pen: Pen = PLAIN) -> None:
        """Replace these columns. An `end` of None is the end of the row."""
        if new and (gap := start - len(self._cells)) > 0:
            self._cells += " " * gap
            self._pens += [PLAIN] * gap
        self._cells[start:end] = new
        self._pens[start:end] = [pen] * len(new)
        self._shown = None

    def accent(self, column: int, marks: str) -> None:
        if 0 <= column < len(self._cells):
            self._cells[column] += marks
            self._shown = None

    @property
    def shown(self) -> Shown:
        if self._shown is None:
            end, runs = 0, []
            for pen, same in groupby(self._pens):
                start, end = end, end + len(list(same))
                runs.append((pen, "".join(self._cells[start:end])))
            while runs and not runs[-1][1].rstrip(" "):
                runs.pop()
            runs[-1:] = [(pen, text.rstrip(" ")) for pen, text in runs[-1:]]
            self._shown = Shown(
                "".join(text for _, text in runs), "".join(_painted(*run) for run in runs)
            )
        return self._shown


def _painted(pen: Pen, text: str) -> str:
    return text if pen == PLAIN else f"\x1b[{';'.join(filter(None, pen))}m{text}\x1b[0m"
