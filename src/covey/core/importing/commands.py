"""Command lines of other tools' agents, and how they sit with Covey's built-in ones."""

import posixpath
import re
import shlex
from collections.abc import Collection, Mapping
from itertools import pairwise
from typing import Any

from covey.core.config.reading import Raw
from covey.core.importing.ledger import Unfit, text


def split(line: Any, variables: Collection[str] | None = None) -> list[str]:
    """With `variables` the words are templates, in which all other braces are to stay text."""
    try:
        words = shlex.split(text(line))
    except ValueError as error:
        raise Unfit(f"it cannot be split into words: {str(error).lower()}") from None
    if variables is None:
        return words

    def literal(found: re.Match[str]) -> str:
        return found[0] if found[1] in variables else f"{{{found[0]}}}"

    return [re.sub(r"(?<!\$)\{([a-z_]+)\}", literal, word) for word in words]


def builtin_for(program: Any, builtin: Mapping[str, Raw]) -> str | None:
    """The built-in agent that runs this program."""
    name = posixpath.basename(program) if isinstance(program, str) else None
    return next((key for key, agent in builtin.items() if agent["command"] == name), None)


def over_builtin(words: list[str], agent: Raw) -> list[str]:
    """Its own headless arguments, whose output its dialect reads, and then what `words` add."""
    own: list[str] = agent["headless_args"]
    with_value = {
        flag
        for flag, after in pairwise(own)
        if flag.startswith("-") and not after.startswith(("-", "{prompt}"))
    }
    added, rest = [], iter(words)
    for position, word in enumerate(rest):
        if word in with_value:
            next(rest, None)
        elif word.partition("=")[0] in with_value or word == "{prompt}":
            continue
        elif word not in own or not (word.startswith("-") or position == 0):
            added.append(word)
    return [*own, *(word for word in added if word != "--")]


def without_pair(words: list[str], flag: str, value: str) -> list[str]:
    for index in range(len(words)):
        if words[index : index + 2] == [flag, value]:
            return words[:index] + words[index + 2 :]
    return words
