"""Covey's marked block in a file that is otherwise the user's."""

import re
from collections.abc import Sequence

_OPEN, _CLOSE = "# >>> covey (managed) >>>", "# <<< covey (managed) <<<"
_BLOCK = re.compile(
    rf"{re.escape(_OPEN)}(?:(?!{re.escape(_OPEN)}).)*?{re.escape(_CLOSE)}[ \t]*(?:\r\n?|\n|\Z)",
    re.S,
)


def with_block(text: str, lines: Sequence[str]) -> str:
    """`text` with these lines as its block: where the old one was, else at the end."""
    block = "".join(f"{line}\n" for line in (_OPEN, *lines, _CLOSE))
    if found := _BLOCK.search(text):
        return text[: found.start()] + block + text[found.end() :]
    return text + ("\n" if text and not text.endswith("\n") else "") + block


def block_lines(text: str) -> list[str]:
    found = _BLOCK.search(text)
    return found[0].splitlines()[1:-1] if found else []
