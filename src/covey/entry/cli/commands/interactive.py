from typing import BinaryIO

import click

from covey.app.workers import start as starting
from covey.app.workers.stop import is_driving, stop_all
from covey.app.workers.stop import stop as stop_tasks
from covey.core.errors import CoveyError, UsageError
from covey.entry.cli.opening import (
    agent_option,
    for_change,
    for_person,
    prompt_file_option,
    prompt_from,
    prompt_option,
)
from covey.entry.cli.output import on_terminal, paint, say, successes


@click.command()
@click.argument("branches", nargs=-1, metavar="[BRANCH]...")
@agent_option
@prompt_option
@prompt_file_option
@click.option("--no-attach", is_flag=True, help="Leave the session in the background.")
def start(
    branches: tuple[str, ...],
    agent: str | None,
    prompt: str | None,
    prompt_file: BinaryIO | None,
    no_attach: bool,
) -> None:
    """Start agents in tmux, each on its own branch and worktree.

    It adds to what already runs. With no branch, it brings back the workers that have stopped, and
    attaches.

    \b
      covey start feat/login feat/search --agent claude
      covey start fix/dates --prompt "Accept ISO week dates"
    """
    prompt = prompt_from(prompt, prompt_file)
    ctx = for_change()
    if not branches and (prompt is not None or agent is not None):
        raise UsageError(
            "--prompt and --agent need a branch", "as in `covey start feat/login -p …`"
        )
    names = list(branches) or starting.recoverable(ctx)
    if not names:
        raise UsageError(
            "there is no task to start", "name a branch, as in `covey start feat/login`"
        )
    for task, how in successes(starting.start(ctx, dict.fromkeys(names, agent), prompt)):
        say(
            paint(f"{how:9}", "green"),
            task.name,
            paint(f"{task.agent} in {task.worktree}", dim=True),
        )
    if no_attach or not on_terminal():
        say("See them with `covey attach`.")
    elif surface := starting.surface_to_attach(ctx, names):
        ctx.terminal.attach(surface)


@click.command()
@click.argument("name", required=False, metavar="[TASK]")
def attach(name: str | None) -> None:
    """Show the agents' tmux session, or one task's pane.

    A stopped task is started again. A headless one becomes interactive, with its conversation.
    """
    ctx = for_person()
    surface = starting.surface_to_attach(ctx, [name] if name else [])
    if not on_terminal():
        raise UsageError("there is no terminal to attach to", "`covey status` shows the tasks")
    if surface is None and name is not None:
        ctx = for_change()
        surface = starting.live_surface(ctx, starting.take_over(ctx, name))
    if surface is None:
        raise CoveyError("no worker is running in tmux", "start one with `covey start`")
    ctx.terminal.attach(surface)


@click.command()
@click.argument("names", nargs=-1, metavar="[TASK]...")
def stop(names: tuple[str, ...]) -> None:
    """End workers. Their work and conversations stay.

    With no task, it ends every worker and any `covey go`.
    """
    ctx = for_person()
    if not names and on_terminal() and is_driving(ctx):
        click.confirm("`covey go` is running. Stop it too?", abort=True)
    results = stop_tasks(ctx, names) if names else stop_all(ctx)
    if not results:
        say("No worker was running.")
    for task in successes(results):
        say(paint("stopped", "yellow"), task.name)
