import click

from covey.app.workers import pause as pausing
from covey.app.workers import start as starting
from covey.app.workers.company import live_surface
from covey.app.workers.stop import is_driving, stop_all
from covey.app.workers.stop import stop as stop_tasks
from covey.core.errors import CoveyError, UsageError
from covey.entry.cli.opening import (
    for_change,
    for_person,
)
from covey.entry.cli.output import on_terminal, paint, say, successes


@click.command()
@click.argument("name", required=False, metavar="[TASK]")
def attach(name: str | None) -> None:
    """Show the agents' tmux session, or one task's pane.

    A stopped task is started again. A headless one becomes interactive, with its conversation.

    \b
      covey attach
      covey attach feat/login
    """
    ctx = for_person()
    surface = starting.surface_to_attach(ctx, [name] if name else [])
    if not on_terminal():
        raise UsageError("there is no terminal to attach to", "`covey status` shows the tasks")
    if surface is None and name is not None:
        ctx = for_change()
        surface = live_surface(ctx, starting.take_over(ctx, name))
    if surface is None:
        raise CoveyError("no worker is running in tmux", "start one with `covey start`")
    pausing.resume(ctx)
    ctx.terminal.attach(surface)


@click.command()
def pause() -> None:
    """Step away: detach, and let Covey start nothing new.

    The agents that are at work go on. `start`, `attach` or `go` ends the pause.

    \b
      covey pause
    """
    pausing.pause(for_person())
    say("Paused. Running agents go on; `covey start`, `attach` or `go` ends the pause.")


@click.command()
@click.argument("names", nargs=-1, metavar="[TASK]...")
def stop(names: tuple[str, ...]) -> None:
    """End workers. Their work and conversations stay.

    With no task, it ends every worker and any `covey go`.

    \b
      covey stop feat/login
      covey stop
    """
    ctx = for_person()
    if not names and on_terminal() and is_driving(ctx):
        click.confirm("`covey go` is running. Stop it too?", abort=True)
    results = stop_tasks(ctx, names) if names else stop_all(ctx)
    if not results:
        say("No worker was running.")
    for task in successes(results):
        say(paint("stopped", "yellow"), task.name)
