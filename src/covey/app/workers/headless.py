"""One headless phase of a task, from its launch to the commit of what it left."""

from contextlib import ExitStack
from pathlib import Path

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.prompts import render
from covey.app.shell import tail
from covey.app.tasks.guests import guests
from covey.app.tasks.includes import ensure_workplace
from covey.app.tasks.ownership import honour_requests
from covey.app.tasks.worktree import save_snapshot
from covey.app.workers.launch import launch
from covey.app.workers.stop import end_worker, stop_worker
from covey.app.workers.transcript import dialect_named, happenings
from covey.core.errors import CoveyError, Interrupted, Rejected
from covey.core.job import Ending
from covey.core.rounds import after_phase, sent_back
from covey.core.stages import Stage, Trigger
from covey.core.task import Conversation, Task, moved
from covey.core.text import escaped, one_line
from covey.core.transcript import Denied, Named, Outcome


def run_phase(ctx: Context, task: Task) -> Task:
    """Adopts a job that an earlier `go` started, live or finished. The caller owns the task."""
    ending = None
    if task.worker is not None and ctx.runner.known(task.worker.launch):
        ending = _wait(ctx, task)
    if ending is None or ending.kind == "lost":
        task = _begin(ctx, task)
        ending = _wait(ctx, task)
    return _collect(ctx, task, ending)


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


def _wait(ctx: Context, task: Task) -> Ending:
    assert task.worker is not None
    try:
        return ctx.runner.wait(task.worker.launch, honour_requests(ctx, task.name))
    except Interrupted:
        stop_worker(ctx, _read_output(ctx, task)[0])
        raise


def _read_output(ctx: Context, task: Task) -> tuple[Task, Outcome | None, list[Denied]]:
    assert task.worker is not None
    conversation, outcome, denials = task.conversation.id, None, []
    output = ctx.runner.output(task.worker.launch)
    for happening in happenings(output, dialect_named(ctx, task.agent)):
        match happening:
            case Named():
                conversation = happening.conversation
            case Outcome():
                outcome = happening
            case Denied():
                denials.append(Denied(happening.tool, one_line(happening.detail)))
    opened = Conversation(id=conversation, opened=True)
    return replace(task, conversation=opened, prompt_sent=True), outcome, denials


def _collect(ctx: Context, task: Task, ending: Ending) -> Task:
    """Until the last line the worker stays on record, so that after a crash this runs again."""
    task, outcome, denials = _read_output(ctx, task)
    worker = task.worker
    assert worker is not None and task.worktree is not None
    if not ending.ok and (outcome is None or outcome.kind == "done"):
        files = (ctx.runner.errors(worker.launch), ctx.runner.output(worker.launch))
        said = (
            "" if ending.kind != "exited" else next(filter(None, (tail(f, 3) for f in files)), "")
        )
        outcome = Outcome("failed", f"it {ending}" + (f": {said}" if said else ""))
    outcome = Outcome(outcome.kind, one_line(outcome.detail, 300)) if outcome else Outcome("done")
    task = replace(task, worker=None)
    try:
        if outcome.kind == "done":
            _commit_leftovers(ctx, task, Path(task.worktree or ""))
    except Rejected as error:
        feedback = render("fix", problem=error.cause, details=error.remedy[-12_000:])
        task = sent_back(task, error.cause, feedback, ctx.config.go.fix_rounds)
    else:
        task = after_phase(task, outcome, denials, changed=_has_changed(ctx, task, worker.head))
    if task.stage is not Stage.CHECKING:
        save_snapshot(ctx, task)
    with ctx.store.transaction():
        for denial in denials:
            ctx.store.emit("denied", task.name, tool=denial.tool, detail=denial.detail)
        return ctx.store.save(task, "phase-ended", outcome=outcome.kind)


def _commit_leftovers(ctx: Context, task: Task, path: Path) -> None:
    if (branch := ctx.work.position(path)[1]) != task.name:
        raise CoveyError(
            f"{task.agent} left its worktree on {branch or 'a detached HEAD'}",
            f"switch {path} back to {task.name}, then `covey task retry {task.name}`",
        )
    first_line = (task.prompt or "").strip().partition("\n")[0].lstrip("# ")
    subject = one_line(first_line, 72) or task.name
    message = subject if task.phase == "build" else one_line(f"Fix: {subject}", 72)
    ctx.work.commit_all(path, message)
    for other, guest in guests(ctx, task):
        other.work.commit_all(Path(str(guest.worktree)), message)


def _has_changed(ctx: Context, task: Task, head_at_launch: str | None) -> bool:
    """A build may have done its work before an interruption; a fix round must add to it."""
    head = ctx.history.head(task.name)
    if task.phase == "fix":
        return head != head_at_launch
    return head is not None and bool(ctx.history.changed_paths(ctx.base_head(), head))
