"""Which tasks conflict: as the radar last saw it, or as it is now."""

import tempfile
import time
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.radar.survey import Surveyor, in_play
from covey.app.radar.warn import findings_of, record
from covey.core.radar.findings import Finding, carried_over
from covey.core.text import escaped
from covey.wire.conflicts import Conflicts, conflicts_report


class Sweep(NamedTuple):
    tasks: list[str]
    findings: list[Finding]
    report: Conflicts


def known_conflicts(ctx: Context) -> Conflicts:
    """From the store alone."""
    names = {task.name for task in in_play(ctx.store.tasks())}
    return conflicts_report(f for f in findings_of(ctx).all() if names.issuperset(f.tasks))


def sweep(ctx: Context, only: Collection[str] = ()) -> Sweep:
    """Looks afresh. With no broker to do so, it also keeps the store and the inbox true."""
    tasks = ctx.store.tasks()
    playing = in_play(tasks)
    with tempfile.TemporaryDirectory(prefix="covey-") as folder:
        surveyor = Surveyor(ctx, Path(folder))
        surveyor.look(playing)
        survey = surveyor.survey(tasks, ctx.base_head())
    if not ctx.broker.running() and not ctx.env.get("COVEY_TOKEN"):
        record(ctx, survey)
    known, now = {finding.key: finding for finding in findings_of(ctx).all()}, time.time()
    findings = [
        carried_over(each, known.get(each.key), now)
        for each in survey.findings
        if not only or any(name in only for name in each.tasks)
    ]
    left_out = {
        task.name: list(map(escaped, look.left_out[:100]))
        for task in playing
        if (look := surveyor.looks.get(task.id)) and look.left_out
    }
    unseen = {name: escaped(why) for name, why in survey.unseen.items()}
    report = replace(conflicts_report(findings), unseen=unseen, left_out=left_out)
    return Sweep(sorted(task.name for task in playing), findings, report)
