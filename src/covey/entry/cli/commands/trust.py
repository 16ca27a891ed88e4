import click

from covey.app.context import Context
from covey.app.setup.alarms import Tampering, accept_tamperings, release_held, tamperings
from covey.app.setup.trust import is_trusted, untrusted
from covey.app.workers.stop import is_driving
from covey.core.errors import CoveyError, UsageError
from covey.core.safety.tamper import without_passwords
from covey.core.text import escaped, listed
from covey.entry.cli.opening import ask_for_trust, for_person
from covey.entry.cli.output import on_terminal, paint, say

_MOST_LINES = 30


@click.command()
@click.option("--yes", "-y", is_flag=True, help="Trust without asking.")
def trust(yes: bool) -> None:
    """Review and trust the repository's settings.

    Settings in .covey/config.toml that run programs or widen access count only once you have
    trusted their exact content. A change to them asks again. Agents that can be told so then
    skip their own question about trusting the folder.

    It also shows the git hooks and settings that changed while agents ran. Accepting them, or
    having undone them, lets the held tasks go on.

    \b
      covey trust
      covey trust --yes
    """
    ctx = for_person()
    if changes := tamperings(ctx):
        _review(ctx, changes, yes=yes)
    if released := release_held(ctx):
        then = "" if is_driving(ctx) else "; `covey go` goes on"
        say(f"No longer held: {listed(task.name for task in released)}{then}.")
    if (changes or released) and not untrusted(ctx):
        return
    if is_trusted(ctx):
        say("There is nothing new to trust.")
    elif ask_for_trust(ctx, yes=yes):
        say("Trusted.")
    else:
        raise _declined("the settings stay untrusted")


def _review(ctx: Context, changes: list[Tampering], *, yes: bool) -> None:
    """Content may be secret, so it is shown only to a person who is about to be asked."""
    asking = on_terminal() and not yes
    say("These changed while agents ran, and can run a program or redirect a push:")
    for each in changes:
        where = "" if each.owner is ctx else f" of {escaped(each.owner.place.name)}"
        say(f"  {each.how}: {each.name}{where}")
        if asking and each.now is not None:
            lines = without_passwords(each.now.content.decode(errors="replace")).splitlines()
            for line in lines[:_MOST_LINES]:
                say(paint(f"    + {escaped(line)}", "green"))
            if lines[_MOST_LINES:]:
                say(f"    and {len(lines) - _MOST_LINES} more lines")
    if not (yes or (asking and click.confirm("Accept these changes?"))):
        raise _declined("the changes are not accepted, so nothing is launched or landed")
    accept_tamperings(changes)
    say("Accepted.")


def _declined(outcome: str) -> CoveyError:
    if on_terminal():
        return CoveyError(outcome)
    return UsageError("there is no terminal to ask on", "run `covey trust --yes`")
