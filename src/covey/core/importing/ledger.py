"""The account of one file: every key of it ends up either carried over or left, with a reason."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from covey.core.config.reading import Raw
from covey.core.text import nearest

Keys = tuple[str, ...]


class Unfit(Exception):
    """Why a value cannot be carried over."""


class Carried(NamedTuple):
    sources: tuple[Keys, ...]
    """None for a default of the other tool's, which the file does not spell out."""
    target: Keys
    value: Any
    note: str = ""


class Left(NamedTuple):
    source: Keys
    reason: str


class Surroundings(NamedTuple):
    builtin: dict[str, Raw]
    """Covey's own agents."""
    settings: Raw
    """What Covey's files hold already."""
    inherited: Raw
    """The other tool's user-level file, where this one lies over it."""
    has_remote: bool
    users_own: bool


class Ledger:
    """Keys are given as tuples, or dotted where no part is a name of the user's."""

    def __init__(self, values: Raw, around: Surroundings) -> None:
        self.values, self.around = values, around
        self.carried: list[Carried] = []
        self.left: list[Left] = []
        self.notes: list[str] = []
        self._settled: set[Keys] = set()
        self._asked: dict[Keys, set[str]] = {}

    def get(self, source: Keys | str) -> Any:
        path = keys(source)
        for depth, key in enumerate(path):
            self._asked.setdefault(path[:depth], set()).add(key)
        return at(self.values, path)

    def entries(self, table: Keys | str) -> list[Keys]:
        found = self.get(table)
        self._asked.setdefault(keys(table), set())
        return [(*keys(table), name) for name in found] if isinstance(found, dict) else []

    def put(self, sources: list[Keys], target: Keys | str, value: Any, note: str = "") -> None:
        self._settled.update(sources)
        self.carried.append(Carried(tuple(sources), keys(target), value, note))

    def carry(
        self,
        source: Keys | str,
        target: Keys | str | None = None,
        convert: Callable[[Any], Any] = lambda value: value,
        note: str = "",
    ) -> None:
        """Under the same name, unless there is a `target`."""
        if (value := self.get(source)) is None or keys(source) in self._settled:
            return
        try:
            self.put([keys(source)], target or source, convert(value), note)
        except Unfit as problem:
            self.leave(source, str(problem))

    def keep_names(self, table: Keys | str, names: str) -> None:
        for name in names.split():
            self.carry((*keys(table), name))

    def imply(self, target: Keys | str, value: Any, note: str) -> None:
        self.put([], target, value, note)

    def leave(self, source: Keys | str, reason: str) -> None:
        """A table's reason holds for all of its keys that are still open."""
        for path in list(self._open(keys(source), self.get(source))):
            self._settled.add(path)
            self.left.append(Left(path, reason))

    def close(self, tool: str) -> None:
        """What no rule has asked for."""
        for path in self._open((), self.values):
            depth = max(size for size in range(len(path)) if path[:size] in self._asked)
            hint = nearest(path[depth], self._asked[path[:depth]] - {path[depth]})
            unknown = f"{hint}Covey knows no such setting of {tool}"
            self.left.append(Left(path, "it should be a table" if path in self._asked else unknown))

    def _open(self, path: Keys, value: Any) -> Iterator[Keys]:
        if path in self._settled or value is None:
            return
        if not isinstance(value, dict):
            yield path
            return
        for key, inner in value.items():
            yield from self._open((*path, key), inner)


def keys(path: Keys | str) -> Keys:
    return tuple(filter(None, path.split("."))) if isinstance(path, str) else path


def at(values: Any, path: Keys | str) -> Any:
    for key in keys(path):
        values = values.get(key) if isinstance(values, dict) else None
    return values


def text(value: Any) -> str:
    if not isinstance(value, str):
        raise Unfit("it should be a string")
    return value


def strings(value: Any) -> list[str]:
    if not isinstance(value, list) or not all(isinstance(each, str) for each in value):
        raise Unfit("it should be a list of strings")
    return value


def as_folder(prefix: Any) -> str:
    """The other tools put a slash after a branch prefix, and Covey does not."""
    return f"{prefix.rstrip('/')}/" if text(prefix) else ""
