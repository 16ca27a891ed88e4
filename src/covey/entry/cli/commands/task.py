from typing import BinaryIO

import click
import msgspec

from covey.app.queries.status import status
from covey.app.tasks import steer
from covey.app.tasks.create import add_task
from covey.app.tasks.sync import sync
from covey.app.workers.stop import is_driving
from covey.core.errors import UsageError
from covey.core.usage import total
from covey.entry.cli.assignment import assignment_options, options_from, prompt_from
from covey.entry.cli.opening import for_change, for_report
from covey.entry.cli.output import json_option, paint, say, show_json


@click.group()
def task() -> None:
    """Queue, show, hold and retry tasks."""


@task.command()
@click.argument("branch")
@assignment_options(prompt=True)
@click.option("--needs", multiple=True, metavar="TASK", help="Build on TASK once that is ready.")
@click.option(
    "--files",
    multiple=True,
    metavar="PATH",
    help="A file or folder that it will change; tasks that share one do not run side by side.",
)
@click.option(
    "--priority", type=click.IntRange(0, 9), default=1, help="Lower goes first; 1 by default."
)
def add(
    branch: str,
    prompt: str | None,
    prompt_file: BinaryIO | None,
    model: str | None,
    option: tuple[str, ...],
    agent: str | None,
    needs: tuple[str, ...],
    files: tuple[str, ...],
    priority: int,
) -> None:
    """Queue a task for `covey go`.

    \b
      covey task add feat/api --prompt "Add GET /users"
      covey task add feat/ui --prompt-file ui.md --needs feat/api
    """
    prompt, options = prompt_from(prompt, prompt_file), options_from(model, option)
    if prompt is None:
        raise UsageError("a task needs a prompt", "give --prompt or --prompt-file")
    ctx = for_change(trusted=False)
    add_task(
        ctx,
        branch,
        prompt,
        agent=agent,
        options=options,
        needs=needs,
        files=files,
        priority=priority,
    )
    next_step = "the running `covey go` takes it" if is_driving(ctx) else "`covey go` runs it"
    say(paint("queued", "green"), branch, paint(next_step, dim=True))


@task.command()
@click.argument("name", metavar="TASK")
@json_option
def show(name: str, as_json: bool) -> None:
    """Show all about one task.

    \b
      covey task show feat/api
    """
    ctx = for_report()
    heads = sync(ctx)
    record = ctx.store.task(name)
    spent = total(run.usage for run in ctx.store.runs.all(f"{record.id}/"))
    row = next(row for row in status(ctx, heads).tasks if row.name == name)
    facts = msgspec.to_builtins(row) | {
        "options": record.options or None,
        "tokens": spent.tokens or None,
        "usd": spent.usd or None,
        "files": record.files,
        "conversation": record.conversation.id if record.conversation.opened else None,
        "prompt": record.prompt,
        "feedback": record.feedback,
    }
    if as_json:
        show_json({"version": 1} | facts)
        return
    del facts["created"]
    facts["includes"] = tuple(str(each.worktree) for each in row.includes)
    for key, value in facts.items():
        if value not in (None, ()):
            text = ", ".join(value) if isinstance(value, tuple) else str(value)
            say(paint(f"{key.replace('_', ' '):14}", dim=True), text.replace("\n", "\n" + " " * 15))


@task.command()
@click.argument("name", metavar="TASK")
def hold(name: str) -> None:
    """Keep a task from being worked on or landed.

    \b
      covey task hold feat/api
    """
    steer.hold(for_change(trusted=False), name)
    say(paint("held", "yellow"), name)


@task.command()
@click.argument("name", metavar="TASK")
def retry(name: str) -> None:
    """Let a failed or held task go on.

    \b
      covey task retry feat/api
    """
    ctx = for_change(trusted=False)
    retried = steer.retry(ctx, name)
    waits = retried.headless and not is_driving(ctx)
    say(paint(retried.stage, "green"), name, paint("`covey go` runs it" if waits else "", dim=True))
