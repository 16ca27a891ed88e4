import time

import click

from covey.app.parallel import each
from covey.app.tasks.remove import remove as remove_task
from covey.app.tasks.restore import restore as restore_task
from covey.core.text import listed
from covey.entry.cli.opening import for_change
from covey.entry.cli.output import ago, json_option, paint, say, show_json, show_table, successes


@click.command()
@click.argument("names", nargs=-1, required=True, metavar="TASK...")
@click.option("--force", "-f", is_flag=True, help="Even if it holds work that has not landed.")
def remove(names: tuple[str, ...], force: bool) -> None:
    """Remove tasks and their worktrees. `restore` undoes it."""
    ctx = for_change()
    results = each(ctx, lambda name: remove_task(ctx, name, force=force), dict.fromkeys(names))
    for removal in successes(results):
        name = removal.task.name
        say(paint("removed", "green"), name, paint(f"`covey restore {name}` undoes it", dim=True))
        if removal.ignored:
            kept_for = ctx.config.worktree.retention
            say(f"  only the trash holds {listed(removal.ignored)}, for {kept_for}")
        if removal.head and not removal.deletes_branch:
            say("  the branch stays")


@click.command()
@click.argument("name", required=False, metavar="[TASK]")
@json_option
def restore(name: str | None, as_json: bool) -> None:
    """Bring a removed task back, or list those that can be."""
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
