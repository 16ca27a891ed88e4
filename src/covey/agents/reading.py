"""Reading what a CLI writes, as output or in its own files. None of it has a guaranteed shape."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from covey.agents.dialect import Dialect
from covey.agents.failures import refusal
from covey.core.task import Task
from covey.core.transcript import Happening, Named, Outcome, Said

Json = dict[str, Any]

_SUBJECTS = ("command", "CommandLine", "file_path", "filePath", "path", "pattern", "url", "query")


class JsonLines(Dialect):
    """A CLI whose headless output is one JSON object a line."""

    def events(self, event: Json) -> Iterator[Happening]:
        raise NotImplementedError

    def read(self, line: str) -> Iterator[Happening]:
        event = decoded(line)
        yield from [Said(line)] if event is None else self.events(event)

    def explain(self, errors: str, output: str) -> Outcome | None:
        """Its events may quote anything, so they count for nothing here."""
        plain = "\n".join(line for line in output.split("\n") if not line.endswith("}"))
        return refusal(errors) or refusal(plain)


def decoded(text: str | bytes) -> Json | None:
    try:
        return msgspec.json.decode(text, type=Json)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None


def at(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text(value: object, *keys: str) -> str:
    return found if isinstance(found := at(value, *keys), str) else ""


def items(value: object, *keys: str) -> list[object]:
    found = at(value, *keys)
    return list(found.values()) if isinstance(found, dict) else found if type(found) is list else []


def amount(value: object, *keys: str) -> float:
    found = at(value, *keys)
    return found if isinstance(found, int | float) and 0 < found < 1e12 else 0


def tokens(value: object, *keys: str) -> int:
    """The sum of those fields."""
    return sum(int(amount(value, key)) for key in keys)


def subject(arguments: object) -> str:
    """What a tool call is about."""
    return next(filter(None, (text(arguments, key) for key in (*_SUBJECTS, "description"))), "")


def named(conversation: str, model: str = "") -> Named:
    """The id goes into arguments and file patterns, so one that is not a plain word is dropped."""
    plain = re.fullmatch(r"\w[\w-]{0,127}", conversation, re.ASCII)
    return Named(conversation if plain else "", model[:200] or None)


def home(env: Mapping[str, str], variable: str, default: str) -> Path:
    return Path(env.get(variable) or Path(env.get("HOME", ""), default))


def mark(task: Task) -> str:
    """Tells a task's conversation from others in the same folder, a person's own included."""
    return f"(Covey task {task.id})"


def records(file: Path, holding: str = "") -> Iterator[Json]:
    with suppress(OSError), file.open("rb") as lines:
        wanted = holding.encode()
        yield from filter(None, (decoded(line) for line in lines if wanted in line))


def newest_first(files: Iterable[Path], since: float = 0) -> list[Path]:
    times = {}
    for file in files:
        with suppress(OSError):
            times[file] = file.stat().st_mtime
    # Some file systems keep times to two seconds.
    return sorted((f for f in times if times[f] >= since - 2), key=lambda f: -times[f])
