import click

from covey.entry.cli.first_run import initialise
from covey.entry.cli.opening import for_person


@click.command()
@click.option("--yes", "-y", is_flag=True, help="Take the proposal without asking.")
def init(yes: bool) -> None:
    """Write a first config from the project's own files.

    It proposes the test and setup commands, env files, caches and the spec format. Run again, it
    only adds what is missing.

    \b
      covey init
      covey init --yes
    """
    initialise(for_person(), yes=yes)
