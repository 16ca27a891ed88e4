"""What a worker is told about where it is, and the files that carry that."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.prompts import render
from covey.core.config.agent import Agent
from covey.core.spec import for_changes
from covey.core.task import Task


def instructions_for(ctx: Context, task: Task, agent: Agent) -> str | None:
    if not agent.inject_prompt or agent.prompt_injection == "none":
        return None
    values = {"task": task.name, "worktree": str(task.worktree), "base": ctx.base}
    notes = "\n".join(_notes(ctx, task))
    own = render(ctx, "in-place" if task.in_place else "instructions", **values, notes=notes)
    return "\n\n".join(filter(None, [own, ctx.config.agent_prompt]))


def _notes(ctx: Context, task: Task) -> Iterator[str]:
    gates = for_changes(ctx.config.gates.commands, task.changes)
    if commands := [f"`{command}`" for _, command in gates]:
        yield f"- These must pass: {', '.join(commands)}."
    if task.variables:
        yield f"- Your own values of {', '.join(task.variables)} are in your environment."
    for each in task.includes:
        yield f"- Your checkout of {each.repository} is {each.worktree}."
    if task.headless:
        yield "- Nobody is watching. Finish the task without asking, and leave the work in place."


def put_files(ctx: Context, task: Task, files: Mapping[str, str]) -> Task:
    """Into the worktree, never over a file that is not Covey's own, and out of git's sight."""
    if not files:
        return task
    worktree = Path(str(task.worktree)).resolve()
    head, written = ctx.work.position(worktree)[0], set()
    for name, text in files.items():
        path = worktree / name
        foreign = name not in task.planted and path.exists() and not _holds(path, text)
        if foreign or not _is_plain(path) or ctx.history.read(head, name) is not None:
            ctx.notify(f"{task.name}: {name} is the project's own, so Covey's is left out")
            continue
        if name not in task.planted:
            task = ctx.store.save(replace(task, planted=(*task.planted, name)))
        ctx.worktrees.exclude(["/" + re.sub(r"([\\*?\[ ])", r"\\\1", name)])
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        path.write_text(text, encoding="utf-8")
        written.add(name)
    # A "!" line in a .gitignore wins over info/exclude.
    ignored = ctx.work.edits(worktree).ignored
    for name in (name for name in written if not name.startswith(ignored)):
        (worktree / name).unlink()
        ctx.notify(f"{task.name}: {name} is left out, as git would commit it; add it to .gitignore")
    return task


def _is_plain(path: Path) -> bool:
    """It leads through folders alone, and no link."""
    nearest = next(parent for parent in path.parents if parent.exists())
    return Path(os.path.realpath(path)) == path and nearest.is_dir() and not path.is_dir()


def _holds(path: Path, text: str) -> bool:
    return path.is_file() and path.read_bytes() == text.encode()
