from itertools import groupby

import click

from covey.app.queries.learnings import learnings as query
from covey.core.learnings import CATEGORIES
from covey.core.text import listed
from covey.entry.cli.opening import for_report
from covey.entry.cli.output import json_option, paint, say, show_json

_MOST_SHOWN = 10


@click.command()
@click.option("--category", type=click.Choice(CATEGORIES), help="All of this one, and no other.")
@json_option
def learnings(category: str | None, as_json: bool) -> None:
    """Show what keeps going wrong.

    \b
      covey learnings
    """
    ctx = for_report()
    found = query(ctx, category)
    if as_json:
        return show_json({"version": 1, "learnings": found})
    if not found:
        on = ctx.config.supervisor.learnings
        say("Nothing has been learned yet." if on else "supervisor.learnings is off.")
    for name, group in groupby(found, lambda each: each.category):
        members = list(group)
        shown = members if category else members[:_MOST_SHOWN]
        say(paint(name, bold=True))
        for each in shown:
            times = [f"{each.times} times"] if each.times > 1 else []
            about = ": ".join(filter(None, [*times, listed(each.tasks)]))
            say(" ", each.text, paint(f"({about})", dim=True))
        if more := len(members) - len(shown):
            say(f"  and {more} more; `covey learnings --category {name}` shows all")
    return None
