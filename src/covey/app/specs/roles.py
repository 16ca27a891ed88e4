"""opsx role gating: archiving a change is not a worker's to do."""

import posixpath
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from covey.app.context import Context
from covey.app.mail.send import send
from covey.app.prompts import render
from covey.app.tasks.stacking import own_base
from covey.app.tasks.worktree import sound_worktree
from covey.core.errors import Rejected
from covey.core.talk.mail import COVEY, Letter
from covey.core.task import Task
from covey.core.text import listed
from covey.core.verdict import digest


def enforce_roles(ctx: Context, task: Task) -> str | None:
    """Before a task's head is checked, by its owner. Returns the problem, if it blocks."""
    mode, changes = ctx.config.opsx.role_gating, _changes_folder(ctx, task)
    if mode == "off" or changes is None or (head := ctx.history.head(task.name)) is None:
        return None
    base = own_base(ctx, task)
    if not (paths := _archiving(ctx, changes, base, head)):
        return None
    blocks = mode == "block"
    reverted = blocks and ctx.config.supervisor.auto_revert and _revert(ctx, task, base, paths)
    problem = f"it archives an OpenSpec change, which is a person's to do: {listed(paths)}"
    action = "reverted" if reverted else "blocked" if blocks else "warned"
    key, offence = f"opsx {task.id}", digest(action, *paths)
    with ctx.store.transaction():
        if reverted or ctx.store.facts.get(key) != offence:
            ctx.store.facts.put(key, offence)
            ctx.store.emit("role-violation", task.name, action=action, paths=paths[:50])
            if action != "blocked":
                step = "Covey has reverted that." if reverted else "Please revert that."
                text = render(ctx, "opsx-archived", paths=listed(paths, 20), step=step)
                send(ctx, COVEY, Letter(kind="feedback", to=task.name, text=text), wakes=False)
    if action == "blocked":
        return f"{problem}; put those files back as they are on {ctx.base}"
    ctx.notify(f"{task.name}: {problem}" + "; Covey reverted that" * reverted)
    return None


def _changes_folder(ctx: Context, task: Task) -> str | None:
    if task.spec is not None and task.spec.format == "openspec":
        return posixpath.dirname(posixpath.dirname(task.spec.path))
    settings = ctx.config.specs
    folder = posixpath.normpath(settings.dir or "openspec/changes")
    return folder if settings.type == "openspec" else None


def _archiving(ctx: Context, changes: str, base: str, head: str) -> list[str]:
    """All that the archiving touched, if the branch fills the archive or adds a main spec."""
    archive, main = f"{changes}/archive/", posixpath.join(posixpath.dirname(changes), "specs/")
    changed = ctx.history.changed_paths(base, head)

    def lacks(commit: str, path: str) -> bool:
        return ctx.history.resolve(f"{commit}:{path}") is None

    archived = [path for path in changed if path.startswith(archive) and lacks(base, path)]
    synced = [p for p in changed if p.startswith(main) and not p.startswith(f"{changes}/")]
    if not archived and not any(p.endswith("/spec.md") and lacks(base, p) for p in synced):
        return []
    moved = [p for p in changed if archived and p.startswith(f"{changes}/") and lacks(head, p)]
    return [*archived, *moved, *synced]


def _revert(ctx: Context, task: Task, base: str, paths: Sequence[str]) -> bool:
    """By a further commit, and only in a clean worktree where no agent is at work."""
    from covey.app.landing.aftermath import is_at_rest
    from covey.app.workers.sandbox import commit_leftovers

    worktree = sound_worktree(ctx, task)
    if worktree is None or not is_at_rest(ctx, task) or ctx.work.edits(worktree).changed:
        return False
    files = {path: worktree.resolve() / path for path in paths}
    if ctx.work.position(worktree)[1] != task.name or any(map(_is_odd, files.values())):
        return False
    for path, file in files.items():
        if (data := ctx.history.read(base, path)) is None:
            file.unlink(missing_ok=True)
        else:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data)
    with suppress(Rejected):
        commit_leftovers(ctx, task, "Revert the archiving of an OpenSpec change")
        return True
    return False


def _is_odd(file: Path) -> bool:
    return file.resolve() != file or file.is_dir()
