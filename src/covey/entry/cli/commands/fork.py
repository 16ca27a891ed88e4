from typing import BinaryIO

import click

from covey.app.workers.company import live_surface
from covey.app.workers.fork import fork as fork_task
from covey.entry.cli.assignment import assignment_options, options_from, prompt_from
from covey.entry.cli.opening import for_change
from covey.entry.cli.output import on_terminal, paint, say


@click.command()
@click.argument("source", metavar="TASK")
@click.argument("name", metavar="NEW")
@assignment_options(prompt=True)
@click.option("--headless", is_flag=True, help="Queue it for `covey go` instead.")
@click.option("--no-attach", is_flag=True, help="Leave the session in the background.")
def fork(
    source: str,
    name: str,
    agent: str | None,
    prompt: str | None,
    prompt_file: BinaryIO | None,
    model: str | None,
    option: tuple[str, ...],
    headless: bool,
    no_attach: bool,
) -> None:
    """Branch off a task, with its work and its conversation.

    \b
      covey fork feat/login feat/login-jwt --prompt "Try it with JWTs instead"
    """
    prompt, options = prompt_from(prompt, prompt_file), options_from(model, option)
    ctx = for_change()
    task = fork_task(
        ctx, source, name, agent=agent, prompt=prompt, options=options, headless=headless
    )
    say(paint("forked", "green"), name, paint(f"{task.agent} in {task.worktree}", dim=True))
    if not no_attach and on_terminal() and (surface := live_surface(ctx, task)):
        ctx.terminal.attach(surface)
