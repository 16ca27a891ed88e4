"""The `covey` command."""

import atexit
import errno
import gc
import os
import signal
import sys
from importlib import import_module
from keyword import iskeyword
from typing import Any

import click

from covey.core.errors import CoveyError, Interrupted, UsageError
from covey.entry.cli.output import show_error

SECTIONS = {
    "Set up": {
        "demo": "demo",
        "init": "init",
        "import": "imports",
        "trust": "trust",
        "config": "config",
        "doctor": "doctor",
        "agent": "agent",
    },
    "Interactive": {
        "start": "start",
        "fork": "fork",
        **dict.fromkeys(("attach", "pause", "stop"), "interactive"),
    },
    "Unattended": {"task": "task", "spec": "spec", "go": "go"},
    "Watch and steer": {
        "status": "status",
        **dict.fromkeys(("inbox", "answer", "tell"), "mail"),
        "conflicts": "conflicts",
        "logs": "watch",
        "events": "watch",
        "usage": "usage",
        "learnings": "learnings",
    },
    "Land": {"diff": "watch", "check": "land", "approve": "land", "reject": "land", "land": "land"},
    "Tidy": dict.fromkeys(("remove", "purge", "restore", "warm", "gc"), "tidy")
    | {"rewind": "rewind"},
    "In your shell": {"path": "shell", "completion": "shell"},
    "For agents": {"mcp": "mcp", "msg": "msg"},
}
"""Each command, with the module that defines it."""

_LISTED = {name: module for section in SECTIONS.values() for name, module in section.items()}
_MODULES = _LISTED | {"upkeep": "tidy"}
_DISK = {
    errno.ENOSPC: "the disk is full; `covey gc` frees what Covey holds",
    errno.EACCES: "check its owner and permissions",
    errno.EROFS: "it is on a read-only file system",
}


class _Covey(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_LISTED)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in _MODULES:
            return None
        module = import_module(f"covey.entry.cli.commands.{_MODULES[name]}")
        command: click.Command = getattr(module, f"{name}_" if iskeyword(name) else name)
        if ctx.resilient_parsing:
            from covey.entry.cli.completing import add_completions

            add_completions(command)
        return command

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] not in _MODULES and not args[0].startswith("-") and not ctx.resilient_parsing:
            from covey.core.text import nearest

            hint = nearest(args[0], _LISTED)
            raise UsageError(f"there is no command {args[0]}", f"{hint}`covey --help` lists them")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in SECTIONS.items():
            commands = filter(None, (self.get_command(ctx, name) for name in section))
            with formatter.section(title):
                formatter.write_dl(
                    [(f"{each.name:10}", each.get_short_help_str(66)) for each in commands]
                )

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            raise Interrupted from None


@click.group(cls=_Covey, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="covey", message="covey %(version)s")
def cli() -> None:
    """Run many AI coding agents on one git repository, and land their work safely.

    \b
      covey demo                          see it work; needs no account
      covey start feat/a feat/b           agents side by side in tmux
      covey go "Fix the date parser"      unattended, through your tests
    """


def main() -> None:
    gc.set_threshold(100_000)  # Or it would look for garbage all through the imports,
    atexit.register(gc.freeze)  # and once more at the exit.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        cli(prog_name="covey")
    except CoveyError as error:
        show_error(error)
        sys.exit(error.exit_code)
    except OSError as error:
        about = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        show_error(CoveyError(f"{about}{error.strerror or error}", _DISK.get(error.errno or 0, "")))
        sys.exit(1)
