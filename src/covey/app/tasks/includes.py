"""`[[repos]]`: worktrees of other repositories beside a task's own."""

import os
from contextlib import ExitStack
from pathlib import Path

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.setup.trust import require_trust
from covey.app.tasks.create import check_names, draft
from covey.app.tasks.ownership import own_name
from covey.app.tasks.worktree import ensure_worktree
from covey.core.checkouts.includes import REWRITTEN_FILES, check_includes, rewritten
from covey.core.config.schema import Repo
from covey.core.errors import CoveyError, UsageError
from covey.core.stages import Stage, Trigger
from covey.core.task import Included, Task, moved


def repo_settings(ctx: Context) -> Repo:
    """The last entry of `[[repos]]` that is about this repository."""
    mine = [repo for repo in ctx.config.repos if _resolve(ctx, repo.path) == ctx.place.home]
    return mine[-1] if mine else Repo()


def configured_includes(ctx: Context) -> list[Path]:
    paths = [_resolve(ctx, path) for path in repo_settings(ctx).includes]
    check_includes(ctx.place.home, paths)
    for path in paths:
        if not path.is_dir() or ctx.other(path).place.home != path:
            raise UsageError(f"{path} is not the top of a git repository", "correct `includes`")
    return paths


def ensure_workplace(ctx: Context, task: Task, undo: ExitStack) -> Task:
    """The task's worktree and those that it includes. What this makes, it puts on `undo`."""
    if task.in_place:
        return task
    if task.worktree is None and task.host is None and task.seed is None:
        wanted = (Included(repository=str(path)) for path in configured_includes(ctx))
        task = replace(task, includes=tuple(wanted))
    task = ensure_worktree(ctx, task, undo)
    if not task.includes:
        return task
    includes = tuple(_ensure_guest(ctx, task, each, undo) for each in task.includes)
    places = [
        (ctx, task.worktree),
        *((ctx.other(Path(i.repository)), i.worktree) for i in includes),
    ]
    moves = {str(owner.place.home): str(path) for owner, path in places}
    for owner, path in places:
        _rewrite_paths(owner, Path(str(path)), moves)
    return ctx.store.save(replace(task, includes=includes))


def _ensure_guest(ctx: Context, task: Task, included: Included, undo: ExitStack) -> Included:
    repository = Path(included.repository)
    if not repository.is_dir():
        raise CoveyError(f"{task.name} includes {repository}, which is gone", "put it back")
    other = ctx.other(repository)
    require_trust(other)
    check_names(other, [task.name])
    with own_name(other, task.name) as guest:
        if guest is None:
            beside = Path(str(task.worktree)).with_name(repository.name)
            guest = draft(task.name, task.agent, None, headless=False)
            guest = other.store.save(
                replace(guest, host=task.id, seed=included.seed, worktree=str(beside))
            )
            undo.callback(other.store.forget, guest, "abandoned")
        elif guest.host != task.id:
            raise CoveyError(
                f"{repository} has a task {task.name} of its own", "remove it, or use another name"
            )
        guest = ensure_worktree(other, guest, undo)
        if guest.stage is Stage.QUEUED:
            other.store.save(moved(guest, Trigger.BUILD, f"included by {ctx.place.name}"))
        return replace(included, worktree=guest.worktree)


def _rewrite_paths(ctx: Context, worktree: Path, moves: dict[str, str]) -> None:
    for name in REWRITTEN_FILES:
        file = worktree / name
        if file.is_symlink() or not file.is_file():
            continue
        try:
            before = os.fsdecode(file.read_bytes())
            after = rewritten(before, moves, ctx.env.get("HOME", "~"))
            if after != before:
                # Hiding the file would hide somebody's edits to it as well.
                edited = name in ctx.work.edits(worktree).changed
                file.write_bytes(os.fsencode(after))
                if not edited:
                    ctx.work.hide(worktree, name)
        except OSError as error:
            ctx.notify(f"cannot point {file} at the task's worktrees: {error.strerror}")


def _resolve(ctx: Context, path: str) -> Path:
    return (ctx.place.home / os.path.expanduser(path)).resolve()
