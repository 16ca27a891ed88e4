"""Tasks whose record and world have come apart, and checkouts that are nobody's."""

import shlex
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from covey.app.context import Context
from covey.app.doctor.findings import Finding
from covey.app.tasks.ownership import task_lock
from covey.app.workers.company import is_alive
from covey.app.workers.stop import is_driving
from covey.core.stages import WORKING, Stage
from covey.core.task import Task
from covey.core.text import count, listed


def check(ctx: Context) -> Iterator[Finding]:
    tasks, heads = ctx.store.tasks(), ctx.history.heads()
    stale = [
        Finding(task.name, "warn", *problem)
        for task in tasks
        if not task_lock(ctx, task.name).is_held() and (problem := _problem(ctx, task, heads))
    ]
    yield from stale or [Finding("tasks", "ok", f"{count(len(tasks), 'task')}, none stale")]
    yield from list(_orphans(ctx, tasks)) or [Finding("worktrees", "ok", "none is orphaned")]


def _problem(ctx: Context, task: Task, heads: dict[str, str]) -> tuple[str, str] | None:
    name = shlex.quote(task.name)
    resume = "`covey go`" if task.headless else f"`covey start {name}`"
    drop = f"or drop it with `covey remove {name}`"
    if task.intent is not None:
        doing = type(task.intent).__name__.lower()
        return f"a command was cut short while {doing} it", f"{resume} finishes that"
    if task.stage is Stage.LANDED or task.host:
        return None
    if task.worktree and not Path(task.worktree).exists():
        return f"its worktree, {task.worktree}, is gone", f"{resume} rebuilds it, {drop}"
    if task.worktree and not ctx.worktrees.is_sound(Path(task.worktree)):
        return f"git no longer knows {task.worktree}", f"{resume} mends or remakes it"
    if task.start and not task.in_place and task.name not in heads:
        return "its branch is gone", f"{resume} makes it again, {drop}"
    if task.headless and is_driving(ctx):
        return None
    if task.worker and not is_alive(ctx, task):
        return "its worker has ended", f"{resume} goes on with it, {drop}"
    if task.headless and task.stage in (WORKING | {Stage.CHECKING}) - {Stage.QUEUED}:
        return f"it is {task.stage}, and nothing drives it", f"{resume} goes on with it"
    return None


def _orphans(ctx: Context, tasks: Sequence[Task]) -> Iterator[Finding]:
    owned = {Path(task.worktree) for task in tasks if task.worktree}
    owned |= {path.parent for path in owned}
    checkouts = {each.path: each for each in ctx.worktrees.all()}
    own_folders = (ctx.folder.path.resolve(), ctx.trash.parent)
    gone = [
        str(path)
        for path in checkouts.keys() - owned
        if not path.exists() and not any(map(path.is_relative_to, own_folders))
    ]
    if gone:
        detail = f"git lists worktrees that are gone: {listed(sorted(gone))}"
        yield Finding("worktrees", "warn", detail, "if that is for good, `git worktree prune`")
    folder = (ctx.place.home / ".covey" / "worktrees").resolve()
    for path in sorted(set(folder.glob("*/")) - owned):
        branch = checkouts[path].branch if path in checkouts else None
        adopt = f"`covey start {shlex.quote(branch)}` adopts it" if branch else ""
        remedy = adopt or "save what you need of it, and delete it"
        yield Finding("worktrees", "warn", f"{path} belongs to no task", remedy)
    launches = {task.worker.launch for task in tasks if task.worker}
    strays = ctx.terminal.surfaces(None) if _has_terminal(ctx) else {}
    for surface in (each for launch, each in strays.items() if launch not in launches):
        remedy = f"close it with `tmux kill-pane -t {surface.pane}`"
        yield Finding("panes", "warn", f"pane {surface.pane} belongs to no task", remedy)


def _has_terminal(ctx: Context) -> bool:
    return shutil.which("tmux", path=ctx.env.get("PATH")) is not None
