import click
from click.shell_completion import get_completion_class

from covey.core.errors import CoveyError
from covey.entry.cli.opening import for_report


@click.command()
@click.argument("name", required=False, metavar="[TASK]")
def path(name: str | None) -> None:
    """Print a task's worktree; or, with none, the main checkout.

    \b
      cd "$(covey path feat/login)"
    """
    ctx = for_report()
    if (found := str(ctx.place.home) if name is None else ctx.store.task(name).worktree) is None:
        raise CoveyError(f"{name} has no worktree yet", "`covey go` starts it")
    click.echo(found)


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that completes commands and task names.

    \b
      eval "$(covey completion bash)"    # in ~/.bashrc; likewise for zsh
      covey completion fish | source     # in config.fish
    """
    completer = get_completion_class(shell)
    assert completer is not None
    click.echo(completer(context.find_root().command, {}, "covey", "_COVEY_COMPLETE").source())
