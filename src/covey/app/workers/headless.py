"""One headless phase of a task, from its launch to the commit of what it left."""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.flows.steps import at_step, leave_the_queue, step_changes, to_repair
from covey.app.prompts import render
from covey.app.setup.tamper import held_if_tampered, watch_from_now
from covey.app.tasks.guests import guests
from covey.app.tasks.includes import ensure_workplace
from covey.app.tasks.ownership import honour_requests
from covey.app.tasks.stacking import stacked
from covey.app.tasks.turns import save_turn
from covey.app.tasks.worktree import save_snapshot
from covey.app.workers.budget import OverBudget, metered, refuse_if_overspent
from covey.app.workers.follow import follow, record_usage
from covey.app.workers.launch import launch
from covey.app.workers.limits import limited, park
from covey.app.workers.sandbox import collect_commits, commit_leftovers
from covey.app.workers.stop import end_worker, stop_worker
from covey.app.workers.transcript import dialect_named
from covey.core.driving.rounds import after_phase, sent_back
from covey.core.errors import CoveyError, Interrupted, Rejected
from covey.core.job import Ending
from covey.core.stages import WORKING, Stage, Trigger
from covey.core.task import Conversation, Task, moved
from covey.core.text import escaped, listed, one_line
from covey.core.transcript import Denied, Outcome, Summary

_AT_WORK = WORKING - {Stage.QUEUED}


def run_phase(ctx: Context, task: Task, agent: str) -> Task:
    """Adopts a job that an earlier `go` started, live or finished. The caller owns the task."""
    if task.worker is not None and ctx.runner.known(task.worker.launch):
        if task.stage is Stage.QUEUED:  # It was held after its worker had finished.
            task = leave_the_queue(ctx, task)
        with _watched(ctx, task):
            task, summary, ending = _follow(ctx, task)
        if ending.kind != "lost":
            return _checked(ctx, _collect(ctx, task, summary))
    task = end_worker(ctx, task)
    if agent != task.agent:
        task = replace(task, agent=agent, conversation=Conversation(id=str(uuid.uuid4())))
    task = held_if_tampered(ctx, task) or _prepared(ctx, task)
    if task.stage not in _AT_WORK:
        return ctx.store.save(task)
    if (head := task.flow.uncommitted) is not None:
        task = replace(task, flow=replace(task.flow, uncommitted=None))
        return _checked(ctx, ctx.store.save(_after_work(ctx, task, head, ())))
    if task.flow.ended and task.feedback is None:
        return _checked(ctx, task)
    refuse_if_overspent(ctx, task)
    with _watched(ctx, task):
        if held := held_if_tampered(ctx, task):  # Its setup may have taken minutes.
            return ctx.store.save(held)
        task, summary, _ = _follow(ctx, launch(ctx, task))
    return _checked(ctx, _collect(ctx, task, summary))


@contextmanager
def _watched(ctx: Context, task: Task) -> Iterator[None]:
    with ExitStack() as stack:
        for owner, each in [(ctx, task), *guests(ctx, task)]:
            stack.enter_context(watch_from_now(owner, each.id, checkout=each.worktree))
        yield


def _checked(ctx: Context, task: Task) -> Task:
    """The step's end is stored by now, so nothing that stops its check repeats the agent's work."""
    if not task.flow.ended or task.feedback is not None or task.stage not in _AT_WORK:
        return task
    from covey.app.flows.advance import after_step

    return ctx.store.save(after_step(ctx, task))


def _prepared(ctx: Context, task: Task) -> Task:
    """With its worktree ready. If no agent is needed after all, it is in another stage."""
    if task.stage is Stage.QUEUED:
        waited, task = task.needs_landed, stacked(ctx, task)
        if task.needs_landed and not waited:
            return task
        task = leave_the_queue(ctx, task)
    with ExitStack() as undo:
        task = ensure_workplace(ctx, task, undo)
        undo.pop_all()
    if task.merge_first is None or task.flow.uncommitted is not None:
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
    outcome, worker, phase = summary.outcome, task.worker, task.phase
    assert outcome is not None and worker is not None
    if held := held_if_tampered(ctx, task):  # Even a snapshot would run hooks and filters.
        uncommitted = worker.head if outcome.kind == "done" else None
        task = replace(held, worker=None, flow=replace(task.flow, uncommitted=uncommitted))
    else:
        collect_commits(ctx, task)
        task = _next(ctx, task, outcome, worker.head, summary.denials)
        save_turn(ctx, task)
        task = replace(task, worker=None)
        if task.stage is not Stage.CHECKING:
            save_snapshot(ctx, task)
    with ctx.store.transaction():
        for denial in summary.denials:
            ctx.store.emit("denied", task.name, tool=denial.tool, detail=denial.detail)
        return ctx.store.save(task, "phase-ended", phase=phase, outcome=outcome.kind)


def _next(
    ctx: Context, task: Task, outcome: Outcome, head: str | None, denials: Sequence[Denied]
) -> Task:
    if outcome.kind == "limited":  # It stays in its stage, and no fix round is spent.
        return replace(task, reason=limited(task.agent, park(ctx, task.agent, outcome.until)))
    if outcome.kind == "done":
        return _after_work(ctx, task, head, denials)
    return after_phase(task, outcome, denials, changed=False)


def _after_work(
    ctx: Context, task: Task, head_at_launch: str | None, denials: Sequence[Denied]
) -> Task:
    early = task.flow.phase != "build"
    try:
        _commit_what_is_left(ctx, task, Path(str(task.worktree)))
    except Rejected as error:
        details = error.remedy[-12_000:]
        if early:
            return to_repair(
                replace(task, feedback=None), error.cause, f"{error.cause}:\n{details}"
            )
        feedback = render(ctx, "fix", problem=error.cause, details=details)
        return sent_back(task, error.cause, feedback, ctx.config.go.fix_rounds)
    head = ctx.history.head(task.name)
    if early and task.feedback is not None:  # A merge was settled, and the step is still to do.
        return at_step(replace(task, feedback=None, prompt_sent=False))
    if early or task.phase == "fix":
        changed = head != head_at_launch
    else:  # A build may have done its work before an interruption.
        changed = head is not None and bool(step_changes(ctx, task, head))
    if early and (changed or not denials):
        return replace(task, flow=replace(task.flow, ended=True))
    return after_phase(task, Outcome("done"), denials, changed=changed)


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
