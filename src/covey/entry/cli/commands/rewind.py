import time

import click

from covey.app.context import Context
from covey.app.tasks.rewind import rewind as rewind_task
from covey.app.tasks.turns import turns_of
from covey.core.checkouts.turns import Turn, Turns
from covey.core.errors import CoveyError, UsageError
from covey.core.text import escaped, listed
from covey.entry.cli.opening import for_change, for_report
from covey.entry.cli.output import ago, json_option, paint, say, show_json, show_table


@click.command()
@click.argument("name", metavar="TASK")
@click.option("--to", type=click.IntRange(0), metavar="N", help="To this turn; 0 is the start.")
@click.option("--list", "list_only", is_flag=True, help="List its turns, and change nothing.")
@json_option
def rewind(name: str, to: int | None, list_only: bool, as_json: bool) -> None:
    """Go back to the end of an earlier turn. `restore` undoes it.

    Each call takes the task's branch, index and files one turn back. Ignored files stay.

    \b
      covey rewind feat/login
    """
    if list_only and to is not None:
        raise UsageError("--list and --to exclude each other", "give one of them")
    if list_only:
        _show_turns(for_report(), name, as_json)
        return
    turn = rewind_task(for_change(trusted=False), name, to)
    if as_json:
        show_json({"version": 1, "name": name, **_row(turn)})
    else:
        where = f"to turn {turn.number}" if turn.number else "to its start"
        undo = paint(f"`covey restore {name}` undoes it", dim=True)
        say(paint("rewound", "green"), name, where, undo)


def _show_turns(ctx: Context, name: str, as_json: bool) -> None:
    task = ctx.store.task(name)
    if task.start is None or task.in_place:
        why = "works in the main checkout" if task.in_place else "has not started"
        raise CoveyError(f"{name} {why}, so it has no turns")
    turns = turns_of(ctx, task)
    files = {turn.number: _changed(ctx, turns, turn) for turn in turns.kept}
    if as_json:
        rows = [_row(turn) | {"files": files[turn.number]} for turn in turns.kept]
        show_json({"version": 1, "name": name, "at": turns.at, "turns": rows})
        return
    table = [
        (
            f"{'*' if turn.number == turns.at else ' '} {turn.number}",
            f"{ago(time.time() - turn.time)} ago",
            turn.saved.head[:10],
            listed(files[turn.number]) + _remark(turn),
        )
        for turn in turns.kept
    ]
    show_table(("turn", "saved", "head", "changed"), table)


def _changed(ctx: Context, turns: Turns, turn: Turn) -> list[str]:
    before = turns.find(turn.previous) or turns.kept[0]
    return list(map(escaped, ctx.history.differing(before.saved.commit, turn.saved.commit)))


def _remark(turn: Turn) -> str:
    if turn.number == 0:
        return "(the start)"
    remarks = [] if turn.previous == turn.number - 1 else [f"after turn {turn.previous}"]
    remarks += ["saved by a rewind"] if turn.interim else []
    return f" ({', '.join(remarks)})" if remarks else ""


def _row(turn: Turn) -> dict[str, object]:
    return {
        "turn": turn.number,
        "time": turn.time,
        "head": turn.saved.head,
        "snapshot": turn.saved.snapshot,
        "previous": turn.previous if turn.number else None,
    }
