import click

from covey.app.setup.trust import is_trusted
from covey.core.errors import CoveyError, UsageError
from covey.entry.cli.opening import ask_for_trust, for_person
from covey.entry.cli.output import on_terminal, say


@click.command()
@click.option("--yes", "-y", is_flag=True, help="Trust without asking.")
def trust(yes: bool) -> None:
    """Review and trust the repository's settings.

    Settings in .covey/config.toml that run programs or widen access count only once you have
    trusted their exact content. A change to them asks again. Agents that can be told so then
    skip their own question about trusting the folder.
    """
    ctx = for_person()
    if is_trusted(ctx):
        say("There is nothing new to trust.")
    elif ask_for_trust(ctx, yes=yes):
        say("Trusted.")
    elif on_terminal():
        raise CoveyError("the settings stay untrusted")
    else:
        raise UsageError("there is no terminal to ask on", "run `covey trust --yes`")
