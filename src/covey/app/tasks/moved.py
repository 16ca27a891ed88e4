"""Mending the links to the worktrees after the repository was moved."""

from pathlib import Path

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.tasks.ownership import own_unrepaired


def follow_the_move(ctx: Context) -> None:
    with ctx.folder.lock("move").hold():
        recorded = ctx.store.facts.get("home")
        if recorded is not None and Path(recorded) != ctx.place.home:
            _mend(ctx, Path(recorded), ctx.place.home)
        ctx.store.facts.put("home", str(ctx.place.home))


def _mend(ctx: Context, old: Path, new: Path) -> None:
    def now_at(recorded: str) -> str:
        """It moved with the repository, with the folder above it, or not at all."""
        path = Path(recorded)
        for before, after in ((old, new), (old.parent, new.parent)):
            if path.is_relative_to(before) and (before == old or not path.exists()):
                return str(after / path.relative_to(before))
        return recorded

    own = ctx.place.common_dir / "covey"
    for path in (*own.glob("trash/*"), *own.glob("spares/*"), *ctx.folder.gates.glob("*")):
        ctx.worktrees.relink(path)
    for name in [task.name for task in ctx.store.tasks() if task.worktree]:
        with own_unrepaired(ctx, name) as task:
            if task is not None and task.worktree is not None:
                ctx.worktrees.relink(Path(now_at(task.worktree)))
                includes = tuple(
                    replace(
                        each, repository=now_at(each.repository), worktree=now_at(each.worktree)
                    )
                    for each in task.includes
                    if each.worktree is not None
                )
                for each in includes:
                    if Path(each.repository).is_dir():
                        _mend_guest(ctx.other(Path(each.repository)), name, str(each.worktree))
                ctx.store.save(replace(task, worktree=now_at(task.worktree), includes=includes))
    for removal in ctx.store.removals.all():
        if removal.task.worktree is not None:
            task = replace(removal.task, worktree=now_at(removal.task.worktree))
            ctx.store.removals.put(removal.id, replace(removal, task=task))
    ctx.notify(f"the repository has moved here from {old}; its worktrees follow it")


def _mend_guest(other: Context, name: str, worktree: str) -> None:
    with own_unrepaired(other, name) as guest:
        if guest is not None and guest.host is not None:
            other.worktrees.relink(Path(worktree))
            other.store.save(replace(guest, worktree=worktree))
