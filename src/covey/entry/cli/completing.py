"""Completing the names of tasks, branches and agents, wherever a command's usage asks for one."""

from collections.abc import Callable, Iterable

import click
from click.shell_completion import CompletionItem

from covey.app.context import Context
from covey.core.errors import CoveyError
from covey.entry.cli.opening import for_report


class _Names(click.types.StringParamType):
    def __init__(self, names: Callable[[Context], Iterable[str]]) -> None:
        self._names = names

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[CompletionItem]:
        try:
            names = sorted(set(self._names(for_report())))
        except (CoveyError, OSError):
            return []
        return [CompletionItem(name) for name in names if name.startswith(incomplete)]


def _tasks(ctx: Context) -> list[str]:
    return [task.name for task in ctx.store.tasks()]


def add_completions(command: click.Command) -> None:
    for inner in command.commands.values() if isinstance(command, click.Group) else ():
        add_completions(inner)
    for param in command.params:
        usage = param.metavar or ""
        if command.name == "restore" and "TASK" in usage:
            param.type = _Names(lambda ctx: (each.task.name for each in ctx.store.removals.all()))
        elif "TASK" in usage:
            param.type = _Names(_tasks)
        elif "BRANCH" in usage:
            param.type = _Names(lambda ctx: [*_tasks(ctx), *ctx.history.heads()])
        elif param.name in ("agent", "preset"):
            param.type = _Names(lambda ctx, table=f"{param.name}s": getattr(ctx.config, table))  # type: ignore[misc]
