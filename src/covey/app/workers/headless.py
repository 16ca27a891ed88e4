"""One headless phase of a task, from its launch to the commit of what it left."""

from contextlib import ExitStack
from pathlib import Path

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.prompts import render
from covey.app.tasks.guests import guests
from covey.app.tasks.includes import ensure_workplace
from covey.app.tasks.ownership import honour_requests
from covey.app.tasks.turns import save_turn
from covey.app.tasks.worktree import save_snapshot
from covey.app.workers.follow import follow, record_usage
from covey.app.workers.launch import launch
from covey.app.workers.sandbox import collect_commits, commit_leftovers
from covey.app.workers.stop import end_worker, stop_worker
from covey.app.workers.transcript import dialect_named
from covey.core.errors import CoveyError, Interrupted, Rejected
from covey.core.job import Ending
from covey.core.rounds import after_phase, sent_back
from covey.core.stages import Stage, Trigger
from covey.core.task import Task, moved
from covey.core.text import escaped, one_line
from covey.core.transcript import Summary


def run_phase(ctx: Context, task: Task) -> Task:
    """Adopts a job that an earlier `go` started, live or finished. The caller owns the task."""
    if task.worker is not None and ctx.runner.known(task.worker.launch):
        task, summary, ending = _follow(ctx, task)
        if ending.kind != "lost":
            return _collect(ctx, task, summary)
    task, summary, _ = _follow(ctx, _begin(ctx, task))
    return _collect(ctx, task, summary)


def _begin(ctx: Context, task: Task) -> Task:
    task = end_worker(ctx, task)
    if task.stage is Stage.QUEUED:
        task = ctx.store.save(moved(task, Trigger.BUILD))
    with ExitStack() as undo:
        task = ensure_workplace(ctx, task, undo)
        undo.pop_all()
    if task.merge_base_first:
        assert task.worktree is not None
        save_snapshot(ctx, task)
        message = f"Merge branch '{ctx.base}' into {task.name}"
        conflicts = ctx.work.start_merge(Path(task.worktree), ctx.base_head(), message)
        task = replace(task, merge_base_first=False, conflicted=tuple(map(escaped, conflicts)))
    return launch(ctx, task)


def _follow(ctx: Context, task: Task) -> tuple[Task, Summary, Ending]:
    assert task.worker is not None
    job, summary = task.worker.launch, Summary(task.conversation.counted)

    def updated() -> Task:
        record_usage(ctx, task.id, job, summary)
        conversation = replace(
            task.conversation,
            id=summary.conversation or task.conversation.id,
            opened=True,
            counted=summary.running_total,
        )
        return replace(task, conversation=conversation, prompt_sent=True)

    try:
        dialect = dialect_named(ctx, task.agent)
        ending = follow(ctx, job, dialect, summary, honour_requests(ctx, task.name))
    except Interrupted:
        stop_worker(ctx, updated())
        raise
    return updated(), summary, ending


def _collect(ctx: Context, task: Task, summary: Summary) -> Task:
    """Until the last line the worker stays on record, so that after a crash this runs again."""
    worker, outcome, denials = task.worker, summary.outcome, summary.denials
    assert worker is not None and outcome is not None
    collect_commits(ctx, task)
    try:
        if outcome.kind == "done":
            _commit_what_is_left(ctx, task, Path(task.worktree or ""))
    except Rejected as error:
        feedback = render(ctx, "fix", problem=error.cause, details=error.remedy[-12_000:])
        task = sent_back(task, error.cause, feedback, ctx.config.go.fix_rounds)
    else:
        task = after_phase(task, outcome, denials, changed=_has_changed(ctx, task, worker.head))
    save_turn(ctx, task)
    task = replace(task, worker=None)
    if task.stage is not Stage.CHECKING:
        save_snapshot(ctx, task)
    with ctx.store.transaction():
        for denial in denials:
            ctx.store.emit("denied", task.name, tool=denial.tool, detail=denial.detail)
        return ctx.store.save(task, "phase-ended", outcome=outcome.kind)


def _commit_what_is_left(ctx: Context, task: Task, path: Path) -> None:
    if (branch := ctx.work.position(path)[1]) != task.name:
        raise CoveyError(
            f"{task.agent} left its worktree on {branch or 'a detached HEAD'}",
            f"switch {path} back to {task.name}, then `covey task retry {task.name}`",
        )
    first_line = (task.prompt or "").strip().partition("\n")[0].lstrip("# ")
    subject = one_line(first_line, 72) or task.name
    message = subject if task.phase == "build" else one_line(f"Fix: {subject}", 72)
    commit_leftovers(ctx, task, message)
    for other, guest in guests(ctx, task):
        commit_leftovers(other, replace(guest, worker=task.worker), message)


def _has_changed(ctx: Context, task: Task, head_at_launch: str | None) -> bool:
    """A build may have done its work before an interruption; a fix round must add to it."""
    head = ctx.history.head(task.name)
    if task.phase == "fix":
        return head != head_at_launch
    return head is not None and bool(ctx.history.changed_paths(ctx.base_head(), head))
