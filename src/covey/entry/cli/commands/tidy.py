import time

import click

from covey.app.context import Context
from covey.app.landing.tickets import waiting
from covey.app.parallel import each
from covey.app.tasks.remove import remove as remove_task
from covey.app.tasks.restore import restore as restore_task
from covey.app.tidy import spares
from covey.app.tidy.upkeep import schedule_upkeep
from covey.app.tidy.upkeep import upkeep as keep_up
from covey.core.errors import CoveyError
from covey.core.task import Removal
from covey.core.text import count, listed
from covey.entry.cli.opening import for_change, for_person
from covey.entry.cli.output import (
    ago,
    json_option,
    on_terminal,
    paint,
    say,
    show_json,
    show_table,
    successes,
)


@click.command()
@click.argument("names", nargs=-1, required=True, metavar="TASK...")
@click.option("--force", "-f", is_flag=True, help="Even if it holds work that has not landed.")
def remove(names: tuple[str, ...], force: bool) -> None:
    """Remove tasks and their worktrees. `restore` undoes it.

    \b
      covey remove feat/login
      covey remove feat/spike --force
    """
    ctx = for_change()
    results = each(ctx, lambda name: remove_task(ctx, name, force=force), dict.fromkeys(names))
    schedule_upkeep(ctx)
    _show_removals(ctx, results)


@click.command()
@click.option("--force", "-f", is_flag=True, help="Do not ask, and take unlanded work too.")
def purge(force: bool) -> None:
    """Remove every task, and the spare and gate checkouts.

    Without --force it leaves the tasks that hold unlanded work. `restore` brings any task back.

    \b
      covey purge
    """
    from covey.app.tidy import gc as tidying

    ctx = for_change()
    names = [task.name for task in ctx.store.tasks()]
    if names and not force and on_terminal():
        click.confirm(f"Remove {listed(names, 10)}?", abort=True)
    _show_removals(ctx, tidying.purge(ctx, force=force))
    if not names:
        say("There was no task to remove.")


def _show_removals(ctx: Context, results: list[Removal | CoveyError]) -> None:
    for removal in successes(results):
        name = removal.task.name
        say(paint("removed", "green"), name, paint(f"`covey restore {name}` undoes it", dim=True))
        if removal.ignored:
            kept_for = ctx.config.worktree.retention
            say(f"  only the trash holds {listed(removal.ignored)}, for {kept_for}")
        if any(ticket.entry.branch == name for ticket in waiting(ctx)):
            say(f"  its approved head still lands; `covey reject {name} WHY` stops that")
        if removal.task.adopted:
            say(f"  {removal.task.worktree} was not made by Covey, and stays")
        elif removal.head and not removal.deletes_branch:
            say("  the branch stays")


@click.command()
@click.argument("name", required=False, metavar="[TASK]")
@json_option
def restore(name: str | None, as_json: bool) -> None:
    """Bring a removed task back, or list those that can be.

    For a task that `start` has just rebased, it undoes the rebase.

    \b
      covey restore
      covey restore feat/spike
    """
    ctx = for_change(trusted=False)
    if name is not None:
        task = restore_task(ctx, name)
        if as_json:
            show_json({"version": 1, "name": task.name, "worktree": task.worktree})
        else:
            say(paint("restored", "green"), task.name, paint(task.worktree or "", dim=True))
        return
    rows = [
        {"id": each.id, "name": each.task.name, "time": each.time, "whole": each.trashed}
        for each in reversed(ctx.store.removals.all())
    ]
    if as_json:
        show_json({"version": 1, "removed": rows})
    elif not rows:
        say("No task has been removed.")
    else:
        table = [
            (
                each.task.name,
                f"{ago(time.time() - each.time)} ago",
                "the whole worktree" if each.trashed else "its branch and snapshot",
                each.id,
            )
            for each in reversed(ctx.store.removals.all())
        ]
        show_table(("task", "removed", "kept", "id"), table)


@click.command()
@click.argument("number", type=click.IntRange(0, 100), required=False, metavar="[N]")
def warm(number: int | None) -> None:
    """Make N checkouts ahead, so that the next tasks start at once.

    \b
      covey warm 8
    """
    ctx = for_change(trusted=False)
    number = (spares.wanted(ctx) or 4) if number is None else number
    spares.trim(ctx, number)
    say(f"{count(spares.warm(ctx, number), 'spare')} ready.")


@click.command()
@click.option("--dry-run", "-n", is_flag=True, help="Only show the sizes, and what would go.")
@click.option(
    "--now", is_flag=True, help="Also empty the trash, and drop spare and gate checkouts."
)
@json_option
def gc(dry_run: bool, now: bool, as_json: bool) -> None:
    """Show what Covey holds on the disk, and free what is done with.

    Landed tasks go to the trash, and what has lain there for `worktree.retention` is deleted. Their
    branches and snapshots can still be restored.

    \b
      covey gc --dry-run
      covey gc --now
    """
    from covey.app.tidy import gc as tidying

    ctx = for_change()
    holdings = tidying.survey(ctx, now=now)
    if now and (lost := [f"{h.name}: {listed(h.only_here)}" for h in holdings if h.only_here]):
        say(
            "These are in no snapshot, and go for good:",
            *(f"\n  {line}" for line in lost),
            err=True,
        )
        if on_terminal() and not dry_run:
            click.confirm("Delete them?", abort=True)
    refusals = [] if dry_run else tidying.collect(ctx, holdings, now=now)
    freed, trashed = (sum(h.size for h in holdings if h.fate == f) for f in ("delete", "trash"))
    if as_json:
        show_json({"version": 1, "holdings": [h._asdict() for h in holdings], "freed": freed})
    else:
        fates = {"keep": "", "trash": "to the trash", "delete": "deleted"}
        rows = [(h.kind, h.name, _size(h.size), fates[h.fate]) for h in holdings]
        if rows:
            show_table(("what", "name", "size", "would be" if dry_run else "now"), rows)
        say(f"{'It would free' if dry_run else 'Freed'} {_size(freed)}.")
        if held := trashed + sum(h.size for h in holdings if (h.kind, h.fate) == ("trash", "keep")):
            retention = ctx.config.worktree.retention
            say(f"{_size(held)} stays in the trash for {retention}; `covey gc --now` frees it.")
    list(successes(refusals))


@click.command(hidden=True)
def upkeep() -> None:
    """What Covey runs in the background."""
    keep_up(for_person())


def _size(size: int) -> str:
    from rich.filesize import decimal

    return decimal(size)
