"""One headless phase of a task, from its launch to the commit of what it left."""

import uuid
from contextlib import ExitStack
from pathlib import Path

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.flows.steps import after_step, leave_the_queue
from covey.app.prompts import render
from covey.app.setup.tamper import tampered, watch_from_now
from covey.app.tasks.guests import guests
from covey.app.tasks.includes import ensure_workplace
from covey.app.tasks.ownership import honour_requests
from covey.app.tasks.stacking import own_base, stacked
from covey.app.tasks.turns import save_turn
from covey.app.tasks.worktree import save_snapshot
from covey.app.workers.budget import OverBudget, metered, refuse_if_overspent
from covey.app.workers.follow import follow, record_usage
from covey.app.workers.launch import launch
from covey.app.workers.limits import limited, park
from covey.app.workers.sandbox import collect_commits, commit_leftovers
from covey.app.workers.stop import end_worker, stop_worker
from covey.app.workers.transcript import dialect_named
from covey.core.errors import CoveyError, Interrupted, Rejected
from covey.core.job import Ending
from covey.core.rounds import after_phase, sent_back
from covey.core.stages import Stage, Trigger
from covey.core.task import Conversation, Task, moved
from covey.core.text import escaped, listed, one_line
from covey.core.transcript import Summary


def run_phase(ctx: Context, task: Task, agent: str) -> Task:
    """Adopts a job that an earlier `go` started, live or finished. The caller owns the task."""
    if task.worker is not None and ctx.runner.known(task.worker.launch):
        task, summary, ending = _follow(ctx, task)
        if ending.kind != "lost":
            return _collect(ctx, task, summary)
    task = end_worker(ctx, task)
    if agent != task.agent:
        task = replace(task, agent=agent, conversation=Conversation(id=str(uuid.uuid4())))
    task = _prepared(ctx, task)
    if task.stage not in (Stage.PLANNING, Stage.BUILDING, Stage.FIXING):
        return ctx.store.save(task)
    refuse_if_overspent(ctx, task)
    watch_from_now(ctx)
    task, summary, _ = _follow(ctx, launch(ctx, task))
    return _collect(ctx, task, summary)


def held_if_tampered(ctx: Context, task: Task) -> Task | None:
    if not (changes := tampered(ctx)):
        return None
    return moved(
        task,
        Trigger.HOLD,
        f"{listed(changes)} changed while agents ran, and can run a program or redirect a push\n"
        f"undo that, or accept it with `covey trust`; then `covey task retry {task.name}`",
    )


def _prepared(ctx: Context, task: Task) -> Task:
    """With its worktree ready. If no agent is needed after all, it is in another stage."""
    if held := held_if_tampered(ctx, task):
        return held
    if task.stage is Stage.QUEUED:
        waited, task = task.needs_landed, stacked(ctx, task)
        if task.needs_landed and not waited:
            return task
        task = ctx.store.save(leave_the_queue(ctx, task))
    with ExitStack() as undo:
        task = ensure_workplace(ctx, task, undo)
        undo.pop_all()
    if task.merge_first is None:
        return task
    path = Path(str(task.worktree))
    save_snapshot(ctx, task)
    commit = ctx.base_head() if task.merge_first == "base" else task.merge_first
    what = ctx.base if task.merge_first == "base" else listed(task.built_on)
    conflicts = ctx.work.start_merge(path, commit, f"Merge {what} into {task.name}")
    task = replace(task, merge_first=None, conflicted=tuple(map(escaped, conflicts)))
    if task.feedback is None and conflicts:
        problem, step = f"it conflicts with {what}", f"Covey has started merging {what} here."
        return replace(task, feedback=render(ctx, "conflict", problem=problem, step=step))
    if task.feedback is None:
        commit_leftovers(ctx, task, f"Merge {what}")
    return moved(task, Trigger.CHECK) if task.feedback is None and task.built else task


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
        meanwhile = metered(ctx, task, job, summary, honour_requests(ctx, task.name))
        ending = follow(ctx, job, dialect_named(ctx, task.agent), summary, meanwhile)
    except (Interrupted, OverBudget):
        stop_worker(ctx, updated())
        raise
    return updated(), summary, ending


def _collect(ctx: Context, task: Task, summary: Summary) -> Task:
    """Until the last line the worker stays on record, so that after a crash this runs again."""
    assert summary.outcome is not None
    phase = task.phase
    collect_commits(ctx, task)
    task = held_if_tampered(ctx, task) or _next(ctx, task, summary)
    save_turn(ctx, task)
    task = replace(task, worker=None)
    if task.stage is not Stage.CHECKING:
        save_snapshot(ctx, task)
    with ctx.store.transaction():
        for denial in summary.denials:
            ctx.store.emit("denied", task.name, tool=denial.tool, detail=denial.detail)
        return ctx.store.save(task, "phase-ended", phase=phase, outcome=summary.outcome.kind)


def _next(ctx: Context, task: Task, summary: Summary) -> Task:
    outcome, worker = summary.outcome, task.worker
    assert outcome is not None and worker is not None
    if outcome.kind == "limited":  # It stays in its stage, and no fix round is spent.
        return replace(task, reason=limited(task.agent, park(ctx, task.agent, outcome.until)))
    if outcome.kind == "done":
        try:
            _commit_what_is_left(ctx, task, Path(str(task.worktree)))
        except Rejected as error:
            feedback = render(ctx, "fix", problem=error.cause, details=error.remedy[-12_000:])
            return sent_back(task, error.cause, feedback, ctx.config.go.fix_rounds)
    changed = _has_changed(ctx, task, worker.head)
    worked = outcome.kind == "done" and (changed or not summary.denials)
    next_step = after_step(ctx, task) if worked else None
    return next_step or after_phase(task, outcome, summary.denials, changed=changed)


def _commit_what_is_left(ctx: Context, task: Task, path: Path) -> None:
    if (branch := ctx.work.position(path)[1]) != task.name:
        raise CoveyError(
            f"{task.agent} left its worktree on {branch or 'a detached HEAD'}",
            f"switch {path} back to {task.name}, then `covey task retry {task.name}`",
        )
    subject = (task.prompt or "").strip().partition("\n")[0].lstrip("# ") or task.name
    lead = {"plan": "Plan: ", "spec-tests": "Spec tests: ", "fix": "Fix: "}.get(task.phase, "")
    message = one_line(lead + subject, 72)
    commit_leftovers(ctx, task, message)
    for other, guest in guests(ctx, task):
        commit_leftovers(other, replace(guest, worker=task.worker), message)


def _has_changed(ctx: Context, task: Task, head_at_launch: str | None) -> bool:
    """A build may have done its work before an interruption; a fix round must add to it."""
    head = ctx.history.head(task.name)
    if task.phase == "fix":
        return head != head_at_launch
    return head is not None and bool(ctx.history.changed_paths(own_base(ctx, task), head))
