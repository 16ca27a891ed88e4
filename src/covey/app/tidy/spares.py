"""The stock of spare checkouts. One is on record only while it is whole and unclaimed."""

import os
import shutil
from pathlib import Path

from covey.app.context import Context
from covey.app.parallel import each, once
from covey.core.checkouts.spares import Spare, auto_count
from covey.core.errors import CoveyError
from covey.store.folder import new_id


@once
def _fingerprint(ctx: Context) -> str:
    return ctx.spares.fingerprint()


def usable_spares(ctx: Context) -> list[Spare]:
    return [
        spare
        for spare in ctx.store.spares.all()
        if spare.fingerprint == _fingerprint(ctx) and ctx.worktrees.is_sound(path_of(ctx, spare.id))
    ]


def take_spare(ctx: Context, among: list[Spare]) -> Spare | None:
    """Call it in the transaction that records who has it."""
    for spare in among:
        if ctx.store.spares.get(spare.id) is not None:
            ctx.store.spares.delete(spare.id)
            return spare
    return None


def path_of(ctx: Context, spare: str) -> Path:
    return ctx.place.common_dir / "covey" / "spares" / spare


def wanted(ctx: Context) -> int:
    setting = ctx.config.worktree.spares
    if setting != "auto":
        return setting
    files, size = ctx.spares.size(ctx.base_head())
    return auto_count(
        seconds=float(ctx.store.facts.get("checkout seconds") or 0),
        files=files,
        size=size,
        free=shutil.disk_usage(ctx.place.common_dir).free + size * len(ctx.store.spares.all()),
        tasks=len(ctx.store.tasks()),
    )


def warm(ctx: Context, number: int, *, at_once: int | None = None) -> int:
    """Fill the stock up to `number`. Returns how many there are."""
    with ctx.folder.lock("spares").hold():
        _drop(ctx, keep=usable_spares(ctx))
        commit = ctx.base_head()
        missing = range(number - len(ctx.store.spares.all()))
        spares = [Spare(id=new_id(), commit=commit, fingerprint=_fingerprint(ctx)) for _ in missing]

        def make(spare: Spare) -> Spare:
            ctx.spares.make(path_of(ctx, spare.id), commit)
            return spare

        results = each(ctx, make, spares, at_once=at_once or os.cpu_count() or 2)
        made = [result for result in results if isinstance(result, Spare)]
        ctx.spares.settle([path_of(ctx, spare.id) for spare in made])
        for spare in made:
            ctx.store.spares.put(spare.id, spare)
        for error in (result for result in results if isinstance(result, CoveyError)):
            _drop(ctx, keep=usable_spares(ctx))
            raise error
        return len(ctx.store.spares.all())


def trim(ctx: Context, number: int) -> None:
    with ctx.folder.lock("spares").hold():
        _drop(ctx, keep=usable_spares(ctx)[:number])


def _drop(ctx: Context, keep: list[Spare]) -> None:
    """Also the halves that a killed command left. The caller holds the stock's lock."""
    with ctx.store.transaction():
        for spare in ctx.store.spares.all():
            if spare not in keep:
                ctx.store.spares.delete(spare.id)
        spoken_for = {spare.id for spare in ctx.store.spares.all()}
        spoken_for |= {getattr(task.intent, "spare", "") for task in ctx.store.tasks()}
    for path in path_of(ctx, "any").parent.glob("*"):
        if path.name not in spoken_for:
            ctx.worktrees.discard(path)
