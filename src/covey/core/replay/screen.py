"""As much of a terminal as it takes to know where text ends up.

It has a height but no width, so a long line stays one line.
"""

import re
from codecs import getincrementaldecoder

from covey.core.replay.rows import PLAIN, Row, Shown, cells, restyled
from covey.core.replay.story import Story
from covey.core.text import printable

_MOST = 1000
"""Rows, and columns that one sequence can move by."""
_HEIGHT = re.compile(rb"\x1b\[8;(\d{1,4});0t")
_TOKEN = re.compile(
    r"(?P<text>[^\x00-\x1f\x7f]+)"
    r"|\x1b\[(?P<codes>[0-?]{0,200})(?P<final>[ -/]*[@-~])"
    r"|(?P<cut>\x1b(?:\[[0-?]{0,200}[ -/]*|[\]PX^_k][^\x07\x1b\n]*\x1b?|[ -/]*)\Z)"
    r"|\x1b[\]PX^_k][^\x07\x1b\n]*"
    r"|(?P<control>\x1b[ -/]*[0-~]|.)",
    re.DOTALL,
)
_OTHER_SCREEN = {"47", "1047", "1049"}
# Showing the cursor, and the end of a synchronised update.
_FRAME_ENDS = {("25", "h"), ("2026", "l")}


class Screen:
    def __init__(self, height: int = 50) -> None:
        self.story = Story()
        self._decode = getincrementaldecoder("utf-8")("replace").decode
        self._cut = ""
        self._rows = [Row() for _ in range(height)]
        self._top, self._bottom = 0, height - 1
        self._row = self._column = 0
        self._saved = (0, 0)
        self._pen = PLAIN
        self._last = " "
        self._full_screen = False

    @property
    def lines(self) -> list[Shown]:
        return [row.shown for row in self._rows]

    def feed(self, data: bytes) -> None:
        # The recorder's notes of the height can fall within a letter or a sequence.
        for index, piece in enumerate(_HEIGHT.split(data)):
            if index % 2:
                self._resize(max(1, min(int(piece), _MOST)))
                continue
            text, self._cut = self._cut + self._decode(piece), ""
            for token in _TOKEN.finditer(text):
                match token.lastgroup:
                    case "text":
                        self._write(token[0])
                    case "final":
                        self._sequence(token["codes"], token["final"])
                    case "control":
                        self._control(token[0])
                    case "cut":
                        self._cut = token[0]

    def look(self, *, tell_all: bool) -> None:
        """Tell what is on the screen now: all of it, or what has stood still."""
        if self._full_screen:
            self.story.frame(self.lines)
        (self.story.screen if tell_all else self.story.glimpse)(self.lines)

    def _write(self, text: str) -> None:
        row = self._rows[self._row]
        marks, *new = cells(text if text.isprintable() else printable(text))
        if marks:
            row.accent(self._column - 1, marks)
        start, self._column = self._column, self._column + len(new)
        row.splice(start, self._column, new, self._pen)
        self._last = text[-1]

    def _control(self, code: str) -> None:
        match code:
            case "\r":
                self._column = 0
            case "\n" | "\v" | "\f" | "\x1bD" | "\x1bE":
                if self._row == self._bottom:
                    self._scroll(1)
                else:
                    self._row = min(self._row + 1, len(self._rows) - 1)
                self._column = 0 if code == "\x1bE" else self._column
            case "\b":
                self._column = max(0, self._column - 1)
            case "\t":
                self._column += 8 - self._column % 8
            case "\x1bM" if self._row == self._top:
                self._shift(self._top, -1)
            case "\x1bM":
                self._row = max(0, self._row - 1)
            case "\x1b7":
                self._saved = (self._row, self._column)
            case "\x1b8":
                self._go(*self._saved)
            case "\x1bc":
                self._clear()
                self._go(0, 0)

    def _sequence(self, codes: str, final: str) -> None:
        if codes.startswith("?"):
            for mode in codes[1:].split(";"):
                self._mode(mode, final)
        elif codes.strip("0123456789;:"):
            return
        elif final == "m":
            self._pen = restyled(self._pen, codes)
        else:
            first, second, *_ = (int(n) if n.isdecimal() else 0 for n in f"{codes};".split(";"))
            self._move(final, first or 1, second)
            self._edit(final, min(first, _MOST))

    def _mode(self, mode: str, final: str) -> None:
        if mode in _OTHER_SCREEN and final in ("h", "l"):
            self._clear()
            self._go(0, 0)
            self._full_screen = final == "h"
        elif self._full_screen and (mode, final) in _FRAME_ENDS:
            self.story.frame(self.lines)

    def _move(self, final: str, count: int, second: int) -> None:
        row, column = self._row, self._column
        match final:
            case "A" | "F":
                self._go(row - count, column if final == "A" else 0)
            case "B" | "E":
                self._go(row + count, column if final == "B" else 0)
            case "C" | "D":
                self._go(row, column + count if final == "C" else column - count)
            case "G" | "`":
                self._go(row, count - 1)
            case "H" | "f" | "d":
                if count == 1 and row and self._full_screen:
                    self.story.frame(self.lines)
                self._reach(count)
                self._go(count - 1, column if final == "d" else second - 1)
            case "r" if count < (second or len(self._rows)):
                self._reach(second)
                self._bottom = min(second or _MOST, len(self._rows)) - 1
                self._top = min(count - 1, self._bottom)
                self._go(0, 0)
            case "s" | "u":
                self._control("\x1b7" if final == "s" else "\x1b8")

    def _edit(self, final: str, number: int) -> None:
        row, column, count = self._rows[self._row], self._column, number or 1
        match final, number:
            case ("J", 2) | ("J", 0) if number or (self._row, column) == (0, 0):
                self._clear()
            case "J", 0 | 1:
                self._edit("K", number)
                for index in range(self._row) if number else range(self._row + 1, len(self._rows)):
                    self._rows[index] = Row()
            case "K", 1:
                row.splice(0, column + 1, [" "] * min(column + 1, _MOST))
            case "K", _:
                row.splice(0 if number else column, None, [])
            case "X" | "@", _:
                row.splice(column, column + count * (final == "X"), [" "] * count)
            case "P", _:
                row.splice(column, column + count, [])
            case "b", _:
                self._write(self._last * count)
            case "S", _:
                self._scroll(count)
            case "T", _:
                self._shift(self._top, -count)
            case "M", _ if self._row == self._top:
                self._scroll(count)
            case "L" | "M", _ if self._top <= self._row <= self._bottom:
                self._shift(self._row, count if final == "M" else -count)

    def _go(self, row: int, column: int) -> None:
        self._row = max(0, min(row, len(self._rows) - 1))
        self._column = max(0, min(column, _MOST))

    def _scroll(self, count: int) -> None:
        self.story.scrolled()
        for row in self._shift(self._top, count):
            self.story.left(row.shown)

    def _shift(self, top: int, up: int) -> list[Row]:
        """Move the rows from `top` to the region's bottom. Returns those that were pushed out."""
        rows = self._rows[top : self._bottom + 1]
        fresh = [Row() for _ in range(min(abs(up), len(rows)))]
        self._rows[top : self._bottom + 1] = rows[up:] + fresh if up > 0 else fresh + rows[:up]
        return rows[:up] if up > 0 else rows[up:]

    def _clear(self) -> None:
        self.look(tell_all=True)
        self._rows = [Row() for _ in self._rows]

    def _reach(self, height: int) -> None:
        """The pane may have grown before the recorder saw it. Row 999 only means the last one."""
        if len(self._rows) < height < 999:
            self._resize(height)

    def _resize(self, height: int) -> None:
        self._top, self._bottom = 0, len(self._rows) - 1
        if (over := self._row + 1 - height) > 0:
            self._scroll(over)
            self._row -= over
        # The note comes late, so rows that are in use are kept.
        while len(self._rows) > height and not self._rows[-1].shown.text:
            self._rows.pop()
        self._rows += [Row() for _ in range(height - len(self._rows))]
        self._bottom = len(self._rows) - 1
