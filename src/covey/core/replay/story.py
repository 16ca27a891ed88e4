"""Which lines of a screen that is drawn again and again are told, so that each is told once."""

from collections import Counter
from collections.abc import Sequence

from covey.core.replay.rows import Shown


class Story:
    def __init__(self) -> None:
        self._lines: list[Shown] = []
        self._told: Counter[str] = Counter()
        """Lines that are told already, and still on the screen."""
        self._frame: Sequence[Shown] = ()
        self._glimpsed: set[str] = set()
        self._blank = True

    def take(self) -> list[Shown]:
        lines, self._lines = self._lines, []
        return lines

    def left(self, line: Shown) -> None:
        """It scrolled off the screen."""
        if self._told.get(line.text):
            self._told[line.text] -= 1
        elif line.text or not self._blank:
            self._lines.append(line)
            self._blank = not line.text

    def screen(self, lines: Sequence[Shown]) -> None:
        """Tell what is new on it."""
        lines = list(lines)
        while lines and not lines[-1].text:
            lines.pop()
        if lines:
            for line in lines:
                self.left(line)
            self._told = Counter(line.text for line in lines)

    def glimpse(self, lines: Sequence[Shown]) -> None:
        """Tell what has stood still since the last glimpse, which a spinner never does."""
        texts = {line.text for line in lines}
        self.screen(
            [each for each in lines if each.text in self._glimpsed or self._told[each.text]]
        )
        self._glimpsed = texts

    def frame(self, lines: Sequence[Shown]) -> None:
        """A full-screen program scrolls by drawing its lines higher up, over those that leave."""
        before, self._frame = self._frame, lines
        rows = {line.text: row for row, line in enumerate(lines)}
        moved = (row for row, line in enumerate(before) if rows.get(line.text, row) < row)
        above = next((row for row in moved if before[row].text), 0)
        for line in before[:above]:
            if line.text not in rows:
                self.left(line)

    def scrolled(self) -> None:
        """The terminal itself moved the lines, and has said which left."""
        self._frame = ()
