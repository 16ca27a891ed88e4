"""A list of branches that narrows as one types. Only `pickers` imports it."""

from collections.abc import Sequence

from prompt_toolkit import Application
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.filters import is_done
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout import (
    BufferControl,
    ConditionalContainer,
    FormattedTextControl,
    HSplit,
    Layout,
    Window,
)
from prompt_toolkit.layout.processors import BeforeInput

from covey.core.errors import UsageError
from covey.core.fuzzy import matching
from covey.core.names import check_branch
from covey.core.text import escaped

_ROWS = 10
_QUESTION: StyleAndTextTuples = [("fg:ansiblue", "? "), ("bold", "Branches ")]
_HELP = "Type to filter or name a new one · Space picks · Enter goes on · Esc cancels"
_FAINT = "fg:ansibrightblack"
_MOVES = {"up": -1, "c-p": -1, "down": 1, "c-n": 1, "pageup": -_ROWS, "pagedown": _ROWS}


class BranchPicker:
    def __init__(self, local: Sequence[str], remote: Sequence[str]) -> None:
        self._notes = dict.fromkeys(local, "")
        self._notes |= {name: "remote" for name in remote if name not in self._notes}
        self._picked: list[str] = []
        self._query = Buffer(multiline=False, on_text_changed=lambda _: self._narrow())
        self._narrow()

    def application(self) -> Application[list[str]]:
        keys = KeyBindings()
        for key, step in _MOVES.items():
            keys.add(key)(lambda _, step=step: self._move(step))
        for key in (" ", "tab"):
            keys.add(key)(self._toggle)
        keys.add("enter")(self._accept)
        query = BufferControl(self._query, input_processors=[BeforeInput(_QUESTION)])
        asking = HSplit([Window(query, height=1), _window(FormattedTextControl(self._list))])
        answered = _window(FormattedTextControl(self._answer))
        layout = Layout(ConditionalContainer(answered, is_done, asking), focused_element=query)
        return Application(layout, key_bindings=keys)

    def _narrow(self) -> None:
        query = self._query.text.strip()
        self._rows = matching(query, self._notes)
        self._cursor, self._problem, self._offered = 0, "", []
        if query and query not in self._notes:
            try:
                check_branch(query)
                self._offered = [query]
            except UsageError as error:
                self._problem = "" if self._rows else error.cause
        self._rows += self._offered

    def _move(self, step: int) -> None:
        last, wanted = len(self._rows) - 1, self._cursor + step
        wraps = self._rows and abs(step) == 1
        self._cursor = wanted % len(self._rows) if wraps else max(0, min(wanted, last))

    def _toggle(self, _: KeyPressEvent) -> None:
        if not self._rows:
            return
        name = self._rows[self._cursor]
        if name in self._picked:
            self._picked.remove(name)
        else:
            self._picked.append(name)
        if name not in self._notes:
            self._notes = {name: "new branch"} | self._notes
        self._query.text = ""
        self._cursor = self._rows.index(name)

    def _accept(self, event: KeyPressEvent) -> None:
        """What was typed counts as well, so that the last name needs no Space."""
        if self._query.text or not self._picked:
            if not self._rows:
                return
            self._picked = list(dict.fromkeys([*self._picked, self._rows[self._cursor]]))
        event.app.exit(result=self._picked)

    def _list(self) -> StyleAndTextTuples:
        """The offer of a new branch stays in sight, however many names match."""
        matches = len(self._rows) - len(self._offered)
        top = max(0, min(self._cursor - _ROWS // 2, matches - _ROWS))
        shown = range(top, min(top + _ROWS, matches))
        text: StyleAndTextTuples = []
        for index in (*shown, *range(matches, len(self._rows))):
            name, here = self._rows[index], index == self._cursor
            mark = f" {'❯' if here else ' '} {'●' if name in self._picked else '○'} "
            text.append(("fg:ansicyan bold" if here else "", mark + escaped(name)))
            text.append((_FAINT, f"  {self._notes.get(name, 'new branch')}\n"))
        if matches > len(shown):
            text.append((_FAINT, f"     and {matches - len(shown)} more\n"))
        if self._problem:
            text.append(("fg:ansired", f"   {escaped(self._problem)}\n"))
        if self._picked:
            text.append(("", f"   Picked: {escaped(', '.join(self._picked))}\n"))
        return [*text, (_FAINT, _HELP)]

    def _answer(self) -> StyleAndTextTuples:
        return [*_QUESTION, ("fg:ansicyan", escaped(", ".join(self._picked)))]


def _window(control: FormattedTextControl) -> Window:
    return Window(control, wrap_lines=True, dont_extend_height=True)
