"""`covey gc` and `covey purge`: what Covey holds on the disk, and giving it back."""

import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from covey.app.context import Context
from covey.app.gates.checkout import retire_gate_checkouts
from covey.app.landing.tickets import unpin
from covey.app.parallel import each
from covey.app.tasks.remove import refuse_if_unlanded, remove
from covey.app.tasks.worktree import edits_of, sound_worktree
from covey.app.tidy import spares
from covey.app.tidy.trash import expire, is_due
from covey.app.workers.stop import stop_all
from covey.core.errors import CoveyError
from covey.core.stages import Stage
from covey.core.task import Removal, Task
from covey.core.text import escaped

Fate = Literal["keep", "trash", "delete"]
_ORPHAN_SECONDS = 86400


class Holding(NamedTuple):
    kind: str
    name: str
    size: int
    fate: Fate
    only_here: tuple[str, ...] = ()
    """What git does not hold, and goes for good with it."""


def survey(ctx: Context, *, now: bool) -> list[Holding]:
    """With `now`, nothing waits in the trash, and what can be made again goes too."""
    found = list(_holdings(ctx, now=now))
    sizes = each(ctx, disk_size, [path for _, _, path, _ in found], at_once=4)
    return [
        Holding(kind, name, size, fate, _only_in(ctx, kind, name, path) if fate == "delete" else ())
        for (kind, name, path, fate), size in zip(found, sizes, strict=True)
        if isinstance(size, int) and size
    ]


def collect(ctx: Context, holdings: list[Holding], *, now: bool) -> list[CoveyError]:
    """Carry out what `survey` said. Returns what was refused after all."""
    landed = [one.name for one in holdings if one.kind == "task" and one.fate != "keep"]
    results = each(ctx, lambda name: remove(ctx, name, force=False), landed)
    expire(ctx, everything=now)
    spares.trim(ctx, 0 if now else _spares_to_keep(ctx))
    if now:
        _retire_checkouts(ctx)
    _forget_orphans(ctx)
    return [result for result in results if isinstance(result, CoveyError)]


def purge(ctx: Context, *, force: bool) -> list[Removal | CoveyError]:
    """Remove every task, restorably, and the spares and gate checkouts with them."""
    if force:
        stop_all(ctx)
    results = each(ctx, lambda task: remove(ctx, task.name, force=force), ctx.store.tasks())
    if not ctx.store.tasks():
        stop_all(ctx)
        spares.trim(ctx, 0)
        _retire_checkouts(ctx)
    return results


def disk_size(path: Path) -> int:
    total, folders = 0, [str(path)]
    while folders:
        try:
            for entry in list(os.scandir(folders.pop())):
                total += entry.stat(follow_symlinks=False).st_blocks * 512
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
        except OSError:  # It is in use, and has just changed.
            continue
    return total


def _holdings(ctx: Context, *, now: bool) -> Iterator[tuple[str, str, Path, Fate]]:
    for task in ctx.store.tasks():
        if not task.borrowed and (path := sound_worktree(ctx, task)):
            done = _is_done_with(ctx, task)
            yield "task", task.name, path, ("delete" if now else "trash") if done else "keep"
    for removal in ctx.store.removals.all():
        due = now or is_due(ctx, removal)
        yield "trash", removal.task.name, ctx.trash / removal.id, "delete" if due else "keep"
    keep = spares.usable_spares(ctx)[: 0 if now else _spares_to_keep(ctx)]
    for spare in ctx.store.spares.all():
        yield (
            "spare",
            spare.id,
            spares.path_of(ctx, spare.id),
            "keep" if spare in keep else "delete",
        )
    yield "gates", "checkouts", ctx.folder.gates, "delete" if now else "keep"
    yield "logs", "of all tasks", ctx.folder.jobs, "keep"


def _only_in(ctx: Context, kind: str, name: str, path: Path) -> tuple[str, ...]:
    if kind == "task":
        return tuple(map(escaped, edits_of(ctx, ctx.store.task(name), path).ignored))
    removal = ctx.store.removals.get(path.name) if kind == "trash" else None
    return removal.ignored if removal else ()


def _is_done_with(ctx: Context, task: Task) -> bool:
    if task.stage is not Stage.LANDED or task.worker is not None:
        return False
    try:
        refuse_if_unlanded(ctx, task)
    except CoveyError:
        return False
    return True


def _spares_to_keep(ctx: Context) -> int:
    return spares.wanted(ctx) if ctx.store.spares.all() else 0


def _retire_checkouts(ctx: Context) -> None:
    retire_gate_checkouts(ctx)
    with ctx.folder.lock("queue").hold(wait=False) as free:
        if free:
            ctx.worktrees.discard(ctx.folder.gates / "base")


def _forget_orphans(ctx: Context) -> None:
    """Output that no task's log shows, and pins that a killed landing left."""
    logged = {run.job for run in ctx.store.runs.all()}
    for folder in ctx.folder.jobs.iterdir():
        old = time.time() - folder.stat().st_mtime > _ORPHAN_SECONDS
        if old and folder.name not in logged and not ctx.runner.running(folder.name):
            ctx.runner.forget(folder.name)
    with ctx.folder.lock("queue").hold(wait=False) as free:
        if free:
            unpin(ctx)
