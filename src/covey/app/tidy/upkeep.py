"""Housework that nobody should wait for, done by a detached job at low priority."""

import os
import sys
import time

from covey.app.context import Context
from covey.core.checkouts.spares import SLOW_SECONDS
from covey.core.job import Job
from covey.core.launch import inherited

JOB = "upkeep"
SNAPSHOT_SECONDS = 30 * 86400


def schedule_upkeep(ctx: Context) -> None:
    """Starts nothing unless there is something to do."""
    if not (_spares_may_be_short(ctx) or _something_expired(ctx)):
        return
    with ctx.folder.lock(JOB).hold(wait=False) as taken:
        if taken and not ctx.runner.running(JOB):
            argv = (sys.executable, "-P", "-m", "covey", "upkeep")
            home = str(ctx.place.main or ctx.place.common_dir)
            ctx.runner.start(Job(id=JOB, argv=argv, cwd=home, env=inherited(ctx.env), timeout=3600))


def upkeep(ctx: Context) -> None:
    from covey.app.tidy.spares import wanted, warm
    from covey.app.tidy.trash import expire

    os.nice(19)
    expire(ctx)
    while (have := len(ctx.store.spares.all())) < wanted(ctx):
        warm(ctx, have + 1, at_once=1)


def _spares_may_be_short(ctx: Context) -> bool:
    setting, have = ctx.config.worktree.spares, len(ctx.store.spares.all())
    if setting != "auto":
        return have < setting
    return have < 8 and float(ctx.store.facts.get("checkout seconds") or 0) >= SLOW_SECONDS


def _something_expired(ctx: Context) -> bool:
    retention = ctx.config.worktree.retention
    return any(
        time.time() - removal.time > (retention if removal.trashed else SNAPSHOT_SECONDS)
        for removal in ctx.store.removals.all()
    )
