import os
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import click

from covey.app import demo as sample
from covey.app.drive.go import Orders, plan
from covey.bootstrap import new_repository, open_context
from covey.core.errors import UsageError
from covey.entry.cli.opening import refuse_workers
from covey.entry.cli.output import note, paint, say
from covey.entry.cli.progress import drive_and_show, show_report


@click.command()
@click.option("--agent", "-a", metavar="NAME", help="Use a real agent, on your account.")
@click.option(
    "--keep",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Make the sample project in DIR, and leave it there to look around in.",
)
def demo(agent: str | None, keep: Path | None) -> None:
    """Watch Covey work on a sample project. Needs no account.

    \b
      covey demo
      covey demo --agent claude --keep shop
    """
    refuse_workers()
    if keep is not None and keep.exists() and any(keep.iterdir()):
        raise UsageError(f"{keep} is not empty", "name a new folder")
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="covey-demo-")))
        project = (keep or scratch / "shop").resolve()
        env = sample.environment(os.environ, scratch, scripted=agent is None, kept=keep is not None)
        sample.write_project(project)
        new_repository(project, env)
        ctx = open_context(project, env, note)
        stack.enter_context(closing(ctx.store))
        stack.callback(ctx.broker.stop)

        say(paint("A small shop, its test suite as the gate, and five tasks at once.", bold=True))
        if agent is None:
            say(
                "The agent is scripted: it replays fixed edits and verdicts, and no model is asked."
            )
            say("The worktrees, the gates and the landing are the real thing.")
        say()
        for name, prompt in sample.queue_tasks(ctx, agent).items():
            say(f"  {name:14}", paint(prompt, dim=True))
        say(paint("\n$ covey go --land\n", bold=True))
        report = drive_and_show(ctx, plan(ctx, Orders(jobs=5, land=True)))
        show_report(report)
        if report.interrupted:
            sys.exit(1)

        say()
        for line in sample.story(ctx):
            say(f"  {line}")
        green, output = sample.test_the_base(ctx)
        say(paint(f"\n$ {sample.TEST}  # on {ctx.base}", bold=True))
        say(paint(output, "green" if green else "red"))
        say(f"\nLook around in {project}." if keep else "\nNext, in your own repository:")
        say("  covey status" if keep else '  covey go "What you want done"')
    sys.exit(0 if report.ok and green else 1)
