"""What provisioning gave a checkout, and the decisions that it rests on."""

import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Literal

from covey.core.config.worktree import LAST_PORT, VARIABLE_NAME, Ports
from covey.core.errors import CoveyError
from covey.core.launch import MAX_ARGUMENT_BYTES, inherited
from covey.core.task import Record

LOCKFILES = (
    *("package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb", "uv.lock"),
    *("poetry.lock", "Pipfile.lock", "pdm.lock", "requirements.txt", "Cargo.lock", "go.sum"),
    *("Gemfile.lock", "composer.lock", "mix.lock", "npm-shrinkwrap.json"),
)
_NODE_SETUP = {
    "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
    ".yarnrc.yml": "yarn install --immutable",
    "yarn.lock": "yarn install --frozen-lockfile",
    "bun.lock": "bun install --frozen-lockfile",
    "bun.lockb": "bun install --frozen-lockfile",
    "package-lock.json": "npm ci",
    "npm-shrinkwrap.json": "npm ci",
}
_ASSIGNMENT = re.compile(rf"^({VARIABLE_NAME})=(.*?)\r?$".encode(), re.M)
_SHORTEST_SECRET = 6
"""Masking values such as `1` or `true` would make a log unreadable."""


class Provision(Record, frozen=True, kw_only=True):
    """It outlasts a removal, so that a restored worktree's files are known for what they are."""

    key: str
    slug: str | None = None
    """Its `{worktree_id}`, for as long as `on_remove` is due."""
    hook: Literal["begun", "done"] | None = None
    """How far `on_create` has come."""
    printed: dict[str, str] = {}
    ports: dict[str, str] = {}
    copied: dict[str, str] = {}
    """The fingerprint of each env file as it was copied."""
    made: tuple[str, ...] = ()
    made_by_hook: tuple[str, ...] = ()

    @property
    def lines(self) -> list[str]:
        return [f"{name}={value}" for name, value in (self.ports | self.printed).items()]

    @property
    def variables(self) -> dict[str, str]:
        """As a reader of `lines` sees them; it would let the environment win over the file."""
        return inherited(self.ports | {k: _unquoted(v) for k, v in self.printed.items()})


def blocks(ports: Ports, taken: Collection[range]) -> Iterator[range]:
    """Those that overlap none of `taken`, from the lowest slot up."""
    for first in range(ports.base, LAST_PORT + 2 - len(ports.vars), ports.size):
        block = range(first, min(first + ports.size, LAST_PORT + 1))
        if not any(other.start < block.stop and block.start < other.stop for other in taken):
            yield block


def assignments(output: bytes) -> dict[str, str]:
    """The `NAME=value` lines of a hook's output. All else is chatter."""
    found = _ASSIGNMENT.findall(output)
    return {name.decode(): value.decode(errors="surrogateescape") for name, value in found}


def check_values(printed: Mapping[str, str]) -> None:
    for name, value in printed.items():
        if re.search("[\0\ud800-\udfff]", value) or len(value.encode()) > MAX_ARGUMENT_BYTES:
            raise CoveyError(
                f"on_create printed a value for {name} that no variable can hold",
                "print UTF-8 text of 120 kB at most, or write a file and print its path",
            )


def masked(output: bytes, printed: Mapping[str, str]) -> bytes:
    """`output` with the name of each variable in place of its value."""
    for name, value in sorted(printed.items(), key=lambda pair: -len(pair[1])):
        for secret in (_unquoted(value), *re.findall(r"://[^/:@]*:([^/]+)@", value)):
            if len(secret) >= _SHORTEST_SECRET:
                output = output.replace(
                    secret.encode(errors="surrogateescape"), f"[{name}]".encode()
                )
    return output


def inner_path(entry: str) -> str | None:
    """`entry` in its plain form; None unless it names something in a checkout's own files."""
    name = posixpath.normpath(entry)
    parts = name.lower().split("/")
    outside = parts[0] in ("", ".", "..", "~") or ".git" in parts or "\0" in name
    return None if outside else name


def anchored(path: str) -> str:
    """The ignore pattern for this one path."""
    return "/" + re.sub(r"[\r\n]", "?", re.sub(r"([\\*?\[ ])", r"\\\1", path))


def covers(paths: Collection[str], name: str) -> bool:
    """Whether `name` is one of git's listed `paths`, or lies in a folder among them."""
    return any(name == path or (path.endswith("/") and name.startswith(path)) for path in paths)


def node_setup(names: Collection[str]) -> str:
    """The `setup` for a Node project that has these files at its top."""
    fitting = (command for name, command in _NODE_SETUP.items() if name in names)
    return next(fitting, "npm install --no-package-lock")


def _unquoted(value: str) -> str:
    found = re.fullmatch(r"""(["'])((?:(?!\1).)*)\1""", value)
    return found[2] if found else value
