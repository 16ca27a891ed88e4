"""Giving a task a worktree that is ready to work in."""

import os
import time
from collections.abc import Collection
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.parallel import once
from covey.app.tasks.env_files import edited_copies
from covey.app.tasks.guests import guests
from covey.app.tasks.intents import unmake
from covey.app.tasks.provision import provision
from covey.app.tasks.refs import snapshot_ref
from covey.app.tidy import spares
from covey.app.workers.sandbox import may_run_hooks
from covey.core.errors import CoveyError
from covey.core.names import first_free, folder_slug
from covey.core.task import Making, Task
from covey.core.text import listed
from covey.ports.repository import Edits

EXCLUDED = ("/.covey/worktrees/",)


class RemoteBranch(NamedTuple):
    name: str
    head: str


def sound_worktree(ctx: Context, task: Task) -> Path | None:
    if task.worktree is not None and ctx.worktrees.is_sound(Path(task.worktree)):
        return Path(task.worktree)
    return None


def edits_of(ctx: Context, task: Task, path: Path) -> Edits:
    """Less what provisioning made, which can be made again. A copy that was edited is not that."""
    edits, edited = ctx.work.edits(path), edited_copies(ctx, task)
    made = tuple(
        f"{name.rstrip('/')}/" for name in (*task.provided, *task.planted) if name not in edited
    )
    ignored = tuple(name for name in edits.ignored if not f"{name.rstrip('/')}/".startswith(made))
    return edits._replace(ignored=ignored)


def ensure_worktree(ctx: Context, task: Task, undo: ExitStack) -> Task:
    """Reuse, adopt or make it. What this makes, it puts on `undo`."""
    if sound_worktree(ctx, task) is None:
        head = ctx.history.head(task.name)
        task = (head and _adopt(ctx, task, head)) or _make(ctx, task, head, undo)
    return provision(ctx, task)


def save_snapshot(ctx: Context, task: Task) -> None:
    """So that the worktree can be rebuilt if something other than Covey deletes it."""
    if not task.in_place and (path := sound_worktree(ctx, task)) is not None:
        ctx.history.set_refs({snapshot_ref(task): ctx.work.snapshot(path)})
    for other, guest in guests(ctx, task):
        save_snapshot(other, guest)


@once
def remote_branches(ctx: Context) -> dict[str, RemoteBranch]:
    """By the name that each would have here. Of several remotes, origin wins."""
    refs = sorted(
        ctx.history.heads("refs/remotes/").items(), key=lambda r: r[0].startswith("origin/")
    )
    found = {ref.partition("/")[2]: RemoteBranch(ref, head) for ref, head in refs}
    return {name: branch for name, branch in found.items() if name != "HEAD"}


def claim_path(ctx: Context, task: Task, promised: Collection[str] = ()) -> Path:
    """Where its worktree goes. Call it in the transaction that records the answer."""
    others = [other.worktree for other in ctx.store.tasks() if other.id != task.id]
    paths = [Path(each.casefold()) for each in filter(None, [*others, *promised])]
    taken = {*paths, *(path.parent for path in paths)}

    def in_use(path: str) -> bool:
        return Path(path.casefold()) in taken or os.path.lexists(path)

    if task.worktree is not None and not in_use(task.worktree):
        return Path(task.worktree)
    home, slug = ctx.place.home, folder_slug(task.name)
    if ctx.config.worktree_placement == "sibling":
        path = Path(first_free(str(home.parent / f"{ctx.place.name}-{slug}"), in_use))
    else:
        path = Path(first_free(str((home / ".covey" / "worktrees").resolve() / slug), in_use))
    # Under their own names, side by side, so that a path such as ../lib still leads to the other.
    return path / home.name if task.includes else path


def _adopt(ctx: Context, task: Task, head: str) -> Task | None:
    """A worktree that already has the branch out stays where it is."""
    for checkout in ctx.worktrees.all():
        if checkout.branch != task.name or checkout.path.is_relative_to(ctx.trash):
            continue
        if checkout.path == ctx.place.main:
            raise CoveyError(
                f"{task.name} is checked out in the main checkout",
                f"switch that to {ctx.base}, or work right there with `covey start --in-place`",
            )
        if ctx.worktrees.is_sound(checkout.path):
            owners = [
                t.name
                for t in ctx.store.tasks()
                if t.worktree == str(checkout.path) and t.id != task.id
            ]
            if owners:
                raise CoveyError(
                    f"{task.name} is checked out in the worktree of the task {owners[0]}",
                    f"use `covey attach {owners[0]}`, or `covey land {task.name}`",
                )
            if task.headless and (changed := ctx.work.edits(checkout.path).changed):
                raise CoveyError(
                    f"{checkout.path} has {task.name} out, with changes to {listed(changed)}",
                    f"commit or move them, then `covey task retry {task.name}`",
                )
            ctx.notify(f"{task.name} works in the worktree that it has already, {checkout.path}")
            task = replace(task, worktree=str(checkout.path), start=task.start or head)
            return ctx.store.save(replace(task, adopted=True), "adopted")
        if not checkout.path.exists():
            ctx.worktrees.discard(checkout.path)
    return None


def _make(ctx: Context, task: Task, head: str | None, undo: ExitStack) -> Task:
    ctx.worktrees.exclude(EXCLUDED)
    if task.worktree is not None and os.path.lexists(task.worktree) and task.start is not None:
        ctx.notify(f"{task.name}: git no longer knows {task.worktree}, which stays as it is")
    snapshot = ctx.history.resolve(snapshot_ref(task)) if task.start else task.seed
    commit = head or _start_point(ctx, task, snapshot)
    stock = spares.usable_spares(ctx)
    with ctx.store.transaction():
        path = claim_path(ctx, task)
        spare = spares.take_spare(ctx, stock)
        new_branch = head is None and task.start is None
        making = Making(path=str(path), new_branch=new_branch, spare=spare.id if spare else None)
        task = replace(
            task,
            intent=making,
            worktree=str(path),
            start=task.start or commit,
            own_branch=task.own_branch or head is None,
            adopted=False,
            provisioned=False,
            setup_key=None,
        )
        ctx.store.save(task)
    undo.callback(lambda: unmake(ctx, ctx.store.task(task.name), making))
    hook = may_run_hooks(ctx, commit)
    if spare is not None:
        source = spares.path_of(ctx, spare.id)
        ctx.spares.claim(source, spare.commit, path, task.name, commit, new=head is None, hook=hook)
    else:
        began = time.monotonic()
        ctx.worktrees.create(path, task.name, start=None if head else commit, hook=hook)
        ctx.store.facts.put("checkout seconds", f"{time.monotonic() - began:.2f}")
    if snapshot is not None and new_branch:
        ctx.work.apply(path, snapshot)
    elif snapshot is not None:
        _bring_back(ctx, task, path, snapshot, commit)
    return ctx.store.save(replace(task, intent=None), "worktree", path=str(path))


def _start_point(ctx: Context, task: Task, snapshot: str | None) -> str:
    """Where its last snapshot was taken, else a remote's branch of its name, else the base."""
    if snapshot is not None and (head := ctx.history.resolve(f"{snapshot}^")):
        return head
    remote = remote_branches(ctx).get(task.name)
    return remote.head if remote else task.footing or ctx.base_head()


def _bring_back(ctx: Context, task: Task, path: Path, snapshot: str, head: str) -> None:
    if ctx.history.resolve(f"{snapshot}^") == head:
        ctx.work.apply(path, snapshot)
        ctx.notify(f"{task.name}: its worktree was gone; rebuilt from its branch and last snapshot")
    else:
        ctx.notify(
            f"{task.name}: its worktree was gone; rebuilt from its branch, which is newer than "
            f"its last snapshot (`git show {snapshot[:12]}`)"
        )
