"""Names and paths of included repositories."""

import re
from collections.abc import Mapping, Sequence
from pathlib import PurePath

from covey.core.errors import UsageError

REWRITTEN_FILES = (".env.local", "docker-compose.override.yml")


def variable(repository: PurePath) -> str:
    return f"COVEY_INCLUDE_{re.sub('[^A-Z0-9]', '_', repository.name.upper())}_PATH"


def check_includes(own: PurePath, includes: Sequence[PurePath]) -> None:
    """Their worktrees lie side by side under their own names, and each gets a variable."""
    if own in includes:
        raise UsageError(f"{own} includes itself", "take it out of `includes`")
    seen = {own.name.casefold(): own}
    for each in includes:
        for key in (each.name.casefold(), variable(each)):
            if key in seen:
                raise UsageError(
                    f"{seen[key]} and {each} cannot both be in one task: their names collide",
                    "rename one of the folders, or take it out of `includes`",
                )
            seen[key] = each


def rewritten(text: str, moves: Mapping[str, str], home: str) -> str:
    """`text` with each source path, also in its ~/ form, replaced at path boundaries.

    The longest match wins. A worktree may lie inside its source, so each target stands for itself.
    """
    tilde = {"~" + p.removeprefix(home): to for p, to in moves.items() if p.startswith(f"{home}/")}
    table = {**moves, **tilde, **{target: target for target in moves.values()}}
    paths = "|".join(map(re.escape, sorted(table, key=len, reverse=True)))
    pattern = rf"(?<![^\s=:,;\"'(\[{{])({paths})(?![^\s/:,;\"')\]}}])"
    return re.sub(pattern, lambda found: table[found[1]], text)
