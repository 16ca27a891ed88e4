"""YAML front matter. Every value stays text, so that `007` and `no` mean what they say."""

import re
from collections.abc import Sequence

import yaml

from covey.specs.model import Unreadable

MAX_CHARACTERS = 1 << 16
_ALIASES = {"paw_status": "status", "paw_branch": "id", "paw_cli": "agent"}


class FrontMatter:
    def __init__(self, path: str, lines: Sequence[str]) -> None:
        self._path, self._lines = path, lines
        self._entries: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        self.start = next((n for n, line in enumerate(lines) if line.strip()), 0)
        self.end = 0
        """The index of the first line after it."""
        if not lines or lines[self.start].rstrip() != "---":
            return
        rules = (n for n in range(self.start + 1, len(lines)) if lines[n].rstrip() == "---")
        if (last := next(rules, None)) is None:
            raise Unreadable(path, self.start + 1, "the front matter has no closing ---")
        self.end = last + 1
        self._parse("".join(lines[self.start + 1 : last]).replace("\t", " "))
        self.text("status")  # Every version of a file is asked for it, so it must be readable.

    def line(self, key: str) -> int:
        return self._line_of(self._entries[key][0].start_mark) if key in self._entries else 1

    def span(self, key: str) -> tuple[int, int] | None:
        """Where the value is in the file's text."""
        if key not in self._entries:
            return None
        node, before = self._entries[key][1], sum(map(len, self._lines[: self.start + 1]))
        return before + node.start_mark.index, before + node.end_mark.index

    def text(self, key: str) -> str | None:
        if key not in self._entries:
            return None
        if not isinstance(node := self._entries[key][1], yaml.ScalarNode):
            raise Unreadable(self._path, self.line(key), f"{key} takes one value, not a list")
        return self._value(key, node) or None

    def items(self, key: str) -> tuple[str, ...]:
        """A YAML list, or values between commas."""
        if key not in self._entries:
            return ()
        if isinstance(node := self._entries[key][1], yaml.ScalarNode):
            values = self._value(key, node).split(",")
        elif all(isinstance(each, yaml.ScalarNode) for each in node.value):
            values = [self._value(key, each) for each in node.value]
        else:
            raise Unreadable(self._path, self.line(key), f"{key} takes a list of names")
        return tuple(dict.fromkeys(filter(None, map(str.strip, values))))

    def _value(self, key: str, node: yaml.ScalarNode) -> str:
        line = self._line_of(node.start_mark)
        if not node.value and re.search(r"[:-]\s+#\d", self._lines[line - 1]):
            raise Unreadable(self._path, line, f"# starts a comment in {key}; leave it out")
        return "" if node.tag.endswith(":null") else str(node.value).strip()

    def _parse(self, source: str) -> None:
        first = self.start + 1
        if len(source) > MAX_CHARACTERS:
            raise Unreadable(self._path, first, "front matter may have 64 KiB")
        try:
            root = yaml.compose(source, yaml.SafeLoader)
        except yaml.MarkedYAMLError as error:
            mark = error.context_mark or error.problem_mark
            text = f"the front matter is not valid YAML: {error.problem}; quote the value"
            raise Unreadable(self._path, self._line_of(mark) if mark else first, text) from None
        except (yaml.YAMLError, RecursionError):
            raise Unreadable(self._path, first, "the front matter is not valid YAML") from None
        if root is not None and not isinstance(root, yaml.MappingNode):
            raise Unreadable(self._path, first + 1, "front matter takes lines of `key: value`")
        for key, value in root.value if root else ():
            name = key.value.lower() if isinstance(key, yaml.ScalarNode) else ""
            name = _ALIASES.get(name, name)
            if name in self._entries:
                raise Unreadable(self._path, self._line_of(key.start_mark), f"{name} is set twice")
            self._entries[name] = key, value

    def _line_of(self, mark: yaml.Mark) -> int:
        return min(self.start + 2 + mark.line, self.end)
