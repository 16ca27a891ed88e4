"""The programs that a shell command names, as far as its text tells."""

import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

_BEFORE = frozenset(
    ["!", "{", "if", "then", "else", "elif", "do", "while", "until", "exec", "time", "env", "nohup"]
)
_OF_THE_SHELL = frozenset(
    [
        ":",
        "[",
        "[[",
        "}",
        "break",
        "command",
        "continue",
        "done",
        "echo",
        "esac",
        "exit",
        "false",
        "fi",
        "for",
        "hash",
        "kill",
        "local",
        "printf",
        "pwd",
        "read",
        "return",
        "set",
        "shift",
        "test",
        "trap",
        "true",
        "type",
        "ulimit",
        "umask",
        "unset",
        "wait",
    ]
)
_OPAQUE = frozenset({".", "source", "eval", "export", "alias", "case", "function"})
"""After one of these, a name may mean anything."""
_TOKEN = re.compile(
    r"""\#[^\n]*|\d*[<>]+&?|&>+|&&|\|\||[;&|()\n]"""
    r"""|(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s;&|()<>'"\\])+""",
    re.S,
)
_SEPARATORS = frozenset({"&&", "||", ";", "&", "|", "(", ")", "\n"})


class Named(NamedTuple):
    program: str
    first: bool
    """Nothing that runs before it could have made it, or changed the folder."""
    optional: bool
    """The command has a way round it."""


def programs(command: str) -> Iterator[Named]:
    text = re.sub(r"\$\([^()]*\)|`[^`]*`", "$_", command.replace("\\\n", " "))
    tokens = _TOKEN.findall(re.split(r"<<|\$\(|\w\s*\(\)", text)[0] + "\n")
    optional = bool({"||", "if"} & set(tokens))
    for index, words in enumerate(_simple_commands(tokens)):
        while words and (words[0] in _BEFORE or re.match(r"\w+=", words[0])):
            if words.pop(0).startswith("PATH="):
                return
        if not words or re.search(r"[${}*?]|^-", words[0]) or words[0] in _OF_THE_SHELL:
            continue
        if words[0] in _OPAQUE:
            return
        if words[0] != "cd":
            yield Named(shlex.split(words[0])[0], index == 0, optional)


def _simple_commands(tokens: list[str]) -> Iterator[list[str]]:
    words: list[str] = []
    rest = iter(tokens)
    for token in rest:
        if token in _SEPARATORS:
            yield from [words] if words else []
            words = []
        elif re.match(r"\d*[<>]|&>", token):
            next(rest, None)
        elif not token.startswith("#"):
            words.append(token)
