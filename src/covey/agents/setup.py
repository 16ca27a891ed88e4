"""What `covey agent setup` puts into each CLI's own settings, by dialect."""

import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct

_SIMPLE_COMMAND = re.compile(r"""(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|[<>]&|&>|[^&|;\n])+""")


class Entry(Struct, frozen=True, kw_only=True):
    """One value in a JSON or TOML file."""

    purpose: Literal["trust", "allow"]
    file: str
    """A relative path starts at the main checkout."""
    keys: tuple[str, ...]
    value: str | bool
    in_list: bool = False
    undecided: bool | None = None
    """What the CLI writes there by itself. Any other value is the user's choice."""


class Wants(NamedTuple):
    folder: str
    env: Mapping[str, str]
    """The one that the agent would run with."""
    gate_commands: tuple[str, ...]

    def root(self, variable: str, in_home: str = "") -> Path:
        return Path(self.env.get(variable) or Path(self.env.get("HOME") or Path.home(), in_home))


def _claude(wants: Wants) -> Iterator[Entry]:
    yield Entry(
        purpose="trust",
        file=str(wants.root("CLAUDE_CONFIG_DIR") / ".claude.json"),
        keys=("projects", wants.folder, "hasTrustDialogAccepted"),
        value=True,
        undecided=False,
    )
    # It judges each part of a compound command by itself. These rules outlast the task, so a
    # gate's are exact: `make *` would allow every target.
    parts = (part.strip() for gate in wants.gate_commands for part in _SIMPLE_COMMAND.findall(gate))
    for command in dict.fromkeys(["git add *", "git commit *", *filter(None, parts)]):
        yield Entry(
            purpose="allow",
            file=".claude/settings.local.json",
            keys=("permissions", "allow"),
            value=f"Bash({command})",
            in_list=True,
        )


def _codex(wants: Wants) -> Iterator[Entry]:
    yield Entry(
        purpose="trust",
        file=str(wants.root("CODEX_HOME", ".codex") / "config.toml"),
        keys=("projects", wants.folder, "trust_level"),
        value="trusted",
    )


def _gemini(wants: Wants) -> Iterator[Entry]:
    usual = wants.root("GEMINI_CLI_HOME") / ".gemini" / "trustedFolders.json"
    yield Entry(
        purpose="trust",
        file=wants.env.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or str(usual),
        keys=(wants.folder,),
        value="TRUST_FOLDER",
    )


_STEPS: dict[str, Callable[[Wants], Iterator[Entry]]] = {
    "claude": _claude,
    "codex": _codex,
    "gemini": _gemini,
}


def entries(dialect: str, wants: Wants) -> list[Entry]:
    return list(_STEPS[dialect](wants)) if dialect in _STEPS else []
