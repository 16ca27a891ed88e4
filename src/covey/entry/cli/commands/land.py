import sys
import textwrap

import click

from covey.app.context import Context
from covey.app.gates.check import check as check_task
from covey.app.gates.check import head_with_work
from covey.app.landing import approve as approving
from covey.app.landing import review as reviewing
from covey.app.landing.land import land as land_entries
from covey.app.landing.tickets import waiting, withdraw
from covey.app.parallel import each
from covey.core.errors import CoveyError, UsageError
from covey.core.queue.landing import Entry, Result
from covey.core.stages import Stage
from covey.core.task import Task
from covey.core.text import count, listed
from covey.core.verdict import Verdict
from covey.entry.cli.opening import for_change
from covey.entry.cli.output import (
    json_option,
    note,
    on_terminal,
    paint,
    say,
    show_error,
    show_json,
    successes,
)


@click.command()
@click.argument("name", metavar="TASK")
@json_option
def check(name: str, as_json: bool) -> None:
    """Run the gates on a task's latest commit.

    \b
      covey check feat/login
    """
    ctx = for_change()
    _mention_missing_gates(ctx)
    task, head, verdicts, ok = check_task(ctx, name)
    if as_json:
        gates = [
            {"gate": v.gate, "command": v.command, "passed": not v.problem, "output": v.output}
            for v in verdicts
        ]
        show_json({"version": 1, "task": name, "head": head, "passed": ok, "gates": gates})
    else:
        for verdict in verdicts:
            say(*_verdict_line(verdict))
            if verdict.output:
                say(textwrap.indent(verdict.output, "    "))
        say(f"{name} is {task.stage}" + (f": {task.reason}" if task.reason else ""))
    sys.exit(0 if ok else 1)


@click.command()
@click.argument("names", nargs=-1, required=True, metavar="TASK...")
@click.option(
    "--head", metavar="HASH", help="Only if this, which you looked at, is still its head."
)
@click.option("--yes", "-y", is_flag=True, help="Do not ask, on a terminal.")
def approve(names: tuple[str, ...], head: str | None, yes: bool) -> None:
    """Approve tasks' heads, for `covey land` to take.

    It shows each change first. The approval is for that commit alone: a new one voids it.

    \b
      covey approve feat/login feat/search
      covey approve feat/login --head 4e1f09a
    """
    ctx = for_change(trusted=False)

    def show_and_approve(name: str) -> Task | CoveyError:
        try:
            seen = head_with_work(ctx, ctx.store.task(name))
            if head is not None and not seen.startswith(head):
                raise CoveyError(f"{name} is at {seen[:10]} now", f"see `covey diff {name}`")
            say(paint(name, bold=True), paint(f"at {seen[:10]}", dim=True))
            _show_change(ctx, name, seen)
            if on_terminal() and not (yes or head):
                click.confirm("Approve it?", default=True, abort=True)
            return approving.approve(ctx, name, seen=seen)
        except CoveyError as error:
            return error

    for task in successes(map(show_and_approve, names)):
        say(paint("approved", "green"), task.name)


@click.command()
@click.argument("branches", nargs=-1, metavar="[BRANCH]...")
@click.option("--all", "everything", is_flag=True, help="Also every task that is ready.")
@click.option("--yes", "-y", is_flag=True, help="With --all, approve without asking.")
@click.option("--commit", is_flag=True, help="Commit a task's uncommitted changes first.")
@json_option
def land(
    branches: tuple[str, ...], everything: bool, yes: bool, commit: bool, as_json: bool
) -> None:
    """Merge branches, test the result, and only then move the base.

    Naming a branch approves its head; any local branch will do. With none, it lands the tasks that
    you have approved.

    \b
      covey land feat/login
      covey land --all
    """
    if everything and branches:
        raise UsageError("--all takes no branch", "name branches, or use --all")
    if commit and not branches:
        raise UsageError("--commit needs a task's name", "as in `covey land --commit feat/login`")
    ctx = for_change()
    wanted: dict[str, str | None] = dict.fromkeys(branches)
    # What a killed command left in the queue lands too, so it is reported too.
    orphans = not ctx.folder.lock("queue").is_held() or not branches
    entries = {each.entry.branch: each.entry for each in waiting(ctx) if orphans}
    if not branches:
        tasks = ctx.store.tasks()
        entries |= {each.branch: each for each in approving.approved_entries(tasks)}
        if everything:
            ready = {task.name: task.judged for task in tasks if task.stage is Stage.READY}
            wanted = _confirmed(ctx, ready, yes=yes)
    found = each(ctx, lambda b: approving.entry_for(ctx, b, commit=commit, seen=wanted[b]), wanted)
    refusals = [each for each in found if isinstance(each, CoveyError)]
    for refusal in refusals:
        show_error(refusal)
    entries |= {each.branch: each for each in found if isinstance(each, Entry)}
    results = []
    if entries:
        _mention_missing_gates(ctx)
        if ctx.config.gate_commands and on_terminal() and not as_json:
            say(paint(f"Testing the merge with {ctx.base}…", dim=True))
        results = land_entries(
            ctx, list(entries.values()), (lambda _: None) if as_json else _show_result
        )
    elif not wanted and not as_json:
        say("No task is ready." if everything else "No task is approved. Name one, or use --all.")
    if as_json:
        rows = [
            {
                "branch": r.branch,
                "result": r.kind,
                "reason": r.reason,
                "with": r.partner,
                "files": r.files,
            }
            for r in results
        ]
        show_json({"version": 1, "results": rows})
    sys.exit(1 if refusals or any(result.kind != "landed" for result in results) else 0)


@click.command()
@click.argument("name", metavar="TASK")
@click.argument("why", nargs=-1, required=True, metavar="WHY...")
def reject(name: str, why: tuple[str, ...]) -> None:
    """Send a task back to its agent, with your reason.

    \b
      covey reject feat/login "Passwords must not be logged"
    """
    ctx = for_change()
    if ctx.store.find(name) is None and withdraw(ctx, name, " ".join(why)):
        say(paint("withdrawn", "yellow"), name)
        return
    if message := reviewing.reject(ctx, name, " ".join(why)):
        from covey.app.mail.answer import states_soon

        then = f"your reason is {states_soon(ctx, message, 5)[name]}"
    else:
        then = "`covey go` gives it a fix round"
    say(paint("rejected", "yellow"), name, paint(then, dim=True))


def _confirmed(ctx: Context, ready: dict[str, str | None], *, yes: bool) -> dict[str, str | None]:
    if yes or not ready:
        return ready
    if not on_terminal():
        raise UsageError(f"landing {listed(ready)} needs your approval", "add --yes to give it")
    for name, head in ready.items():
        say(paint(name, bold=True))
        _show_change(ctx, name, head or "")
    click.confirm(f"Land {count(len(ready), 'task')} on {ctx.base}?", abort=True)
    return ready


def _show_change(ctx: Context, name: str, head: str) -> None:
    found = reviewing.review(ctx, ctx.store.task(name), head)
    say(textwrap.indent(found.stat, " "))
    for verdict in found.verdicts or ():
        say(" ", *_verdict_line(verdict))
    if found.verdicts is None:
        say(paint("  not checked yet; landing runs the gates", dim=True))
    for risk in found.risks:
        say(paint("  risk:", "yellow"), risk)
    if found.protected:
        say(paint("  protected:", "yellow"), listed(found.protected, 20))


def _verdict_line(verdict: Verdict) -> list[str]:
    mark = paint("✗", "red") if verdict.problem else paint("✓", "green")
    flaky = paint("flaky" if verdict.flaky else "", "yellow")
    return [mark, verdict.gate, paint(verdict.command, dim=True), flaky]


def _show_result(result: Result) -> None:
    if result.kind == "landed":
        say(paint("✓", "green"), result.branch, result.reason)
        return
    verb = "waits" if result.kind == "waiting" else "did not land"
    remedy = "\n".join(filter(None, [result.output, result.remedy]))
    show_error(CoveyError(f"{result.branch} {verb}: {result.reason}", remedy))


def _mention_missing_gates(ctx: Context) -> None:
    if not ctx.config.gate_commands:
        note('no gate is set, so nothing is tested; add [gates] test = "…" to .covey/config.toml')
