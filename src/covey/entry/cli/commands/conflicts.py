from collections.abc import Sequence

import click

from covey.app.radar.query import sweep
from covey.app.tasks.sync import sync
from covey.core.radar.findings import MAX_FILE_BYTES, MAX_NEW_FILES, Finding
from covey.core.radar.warnings import acts, headline
from covey.core.text import count, listed
from covey.entry.cli.opening import for_report
from covey.entry.cli.output import json_option, note, paint, say, show_json, show_table

_MARKS = {"conflict": "X", "ownership": "!", "intent": "!", "shared": "o"}
"""The gravest first."""
_COLOURS = {"X": "red", "!": "yellow"}


@click.command()
@click.argument("names", nargs=-1, metavar="[TASK...]")
@json_option
def conflicts(names: tuple[str, ...], as_json: bool) -> None:
    """Show which tasks conflict, with each other or with the base.

    It merges their work on trial, committed or not, and changes no worktree.

    \b
      covey conflicts
    """
    ctx = for_report()
    sync(ctx)
    tasks, findings, report = sweep(ctx, [ctx.store.task(name).name for name in names])
    if as_json:
        show_json(report)
        return
    for name, why in report.unseen.items():
        note(f"{name} was not compared: {why}")
    for name, files in report.left_out.items():
        limits = f"over {MAX_FILE_BYTES >> 20} MiB, or beyond {MAX_NEW_FILES} new files"
        note(f"{name}: not compared ({limits}): {listed(files)}")
    if findings:
        _show_matrix(findings, ctx.base)
    for finding in (finding for finding in findings if finding.kind == "conflict"):
        _show_conflict(finding)
    if notes := [finding for finding in findings if finding.kind != "conflict"]:
        say()
        for finding in notes:
            say(_mark(_MARKS[finding.kind]), headline(finding))
    if not report.conflicts:
        among = count(len(tasks) - len(report.unseen), "task")
        about = f"for {listed(names)}" if names else f"among {among} and {ctx.base}"
        say(("\n" if findings else "") + (f"No conflicts {about}." if tasks else "No open tasks."))


def _show_matrix(findings: Sequence[Finding], base: str) -> None:
    """Of the tasks that have any finding."""
    names = sorted({name for finding in findings for name in finding.tasks})
    marks: dict[frozenset[str], str] = {}
    for kind, mark in _MARKS.items():
        for finding in (finding for finding in findings if finding.kind == kind):
            marks.setdefault(frozenset(finding.between), mark)
    rows = [
        [
            f"{number:>{len(str(len(names)))}} {name}",
            *(
                "" if other == name else _mark(marks.get(frozenset((name, other)), "."))
                for other in (*names, base)
            ),
        ]
        for number, name in enumerate(names, 1)
    ]
    show_table(["task", *(str(number + 1) for number in range(len(names))), "base"], rows)
    say(paint("X conflict   ! claimed by the other   o same file, merges cleanly", dim=True))


def _show_conflict(finding: Finding) -> None:
    say()
    say(_mark("X"), paint(headline(finding), bold=True))
    for clash in finding.clashes:
        say(f"  {clash.file}:", acts(finding, clash))
        for hunk in clash.hunks:
            for name, act, lines, colour in zip(
                finding.between, clash.acts, hunk.sides, ("cyan", "magenta"), strict=True
            ):
                if act == "deletes it":
                    continue
                say(paint(f"    {name}, near line {hunk.line}", dim=True))
                for line in (lines or "(nothing)").split("\n"):
                    say("     ", paint(line, colour))


def _mark(mark: str) -> str:
    return paint(mark, _COLOURS.get(mark), dim=mark == ".")
