"""The folder in which a one-shot run starts: a checkout, and papers beside it."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from covey.app.context import Context
from covey.core.verdict import digest

INERT = ".inert"
_STEERING = frozenset(
    {
        *("agent.md", "agents.md", "agents.override.md", "claude.md", "claude.local.md"),
        *("context.md", "gemini.md", "qwen.md", "copilot-instructions.md", ".cursorrules"),
        *(".agent", ".agents", ".claude", ".codex", ".cursor", ".gemini", ".opencode", ".qwen"),
        *(".mcp.json", "opencode.json", "opencode.jsonc", ".aider.conf.yml"),
    }
)
"""Several CLIs load these from any folder in which they read a file, not only where they start."""


def furnish(ctx: Context, room: Path, commit: str, papers: Mapping[str, bytes]) -> None:
    # An empty repository: some CLIs refuse to run outside one, and all stop there on their way up.
    for folder in ("objects", "refs"):
        (room / ".git" / folder).mkdir(0o700, parents=True)
    put_papers(room, {".git/HEAD": b"ref: refs/heads/main\n", **papers})
    ctx.worktrees.reset(room / "checkout", commit, ())
    for path in list(_below(room)):
        name = path.name.lower()
        if name in _STEERING or (name == "instructions" and path.parent.name == ".github"):
            target = path.with_name(path.name + INERT)
            while os.path.lexists(target):
                target = target.with_name(target.name + INERT)
            path.rename(target)


def put_papers(room: Path, papers: Mapping[str, bytes]) -> None:
    for name, content in papers.items():
        (room / name).parent.mkdir(parents=True, exist_ok=True)
        (room / name).write_bytes(content)


def seal(room: Path) -> str:
    """Changes with any write to the checkout, even one that was undone. It runs no git there."""
    checkout = room / "checkout"
    try:
        states = [(path, path.lstat()) for path in sorted([checkout, *_below(checkout)])]
    except OSError:
        return ""
    return digest(*(f"{path} {s.st_mode} {s.st_size} {s.st_ctime_ns}" for path, s in states))


def _below(folder: Path) -> Iterator[Path]:
    """The deepest first. No link is followed."""
    for parent, folders, files in os.walk(folder, topdown=False):
        yield from (Path(parent, name) for name in (*files, *folders))
