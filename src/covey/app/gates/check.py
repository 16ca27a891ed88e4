"""Checking a task's head, and moving the task by the result."""

from typing import NamedTuple

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.flows.frozen import frozen_problem
from covey.app.gates.run import Subject, first_red, run_gates, subject_of
from covey.app.judges.judge import judge
from covey.app.prompts import render
from covey.app.setup.tamper import held_if_tampered
from covey.app.setup.trust import require_trust
from covey.app.specs.roles import enforce_roles
from covey.app.tasks.ownership import honour_requests, own, refuse_if_at_work
from covey.app.tasks.sync import follow_branch
from covey.app.tasks.worktree import sound_worktree
from covey.core.driving.rounds import passed, sent_back
from covey.core.errors import CoveyError
from covey.core.queue.failures import same_failure
from covey.core.stages import Stage, Trigger
from covey.core.task import Task, moved
from covey.core.text import listed
from covey.core.verdict import Verdict


class Checked(NamedTuple):
    task: Task
    head: str
    verdicts: list[Verdict]
    ok: bool


def head_with_work(ctx: Context, task: Task) -> str:
    """The task's head, if that has anything to land."""
    if task.in_place:
        raise CoveyError(
            f"{task.name} works in the main checkout, and has no branch of its own",
            "land the branch that it committed on, by that branch's name",
        )
    head = ctx.history.head(task.name)
    if head is None and task.start is not None:
        raise CoveyError(
            f"the branch {task.name} is gone", "if you renamed it, land it by its new name"
        )
    if head is not None and not ctx.history.contains(ctx.base_head(), head):
        return head
    if task.stage is Stage.LANDED:
        raise CoveyError(f"{task.name} has landed, and has nothing new")
    path = sound_worktree(ctx, task)
    edited = path is not None and ctx.work.edits(path).changed
    raise CoveyError(
        f"{task.name} has no commits that are not on {ctx.base}",
        f"it has uncommitted changes; `covey land --commit {task.name}` takes them"
        if edited
        else "",
    )


def check(ctx: Context, name: str) -> Checked:
    require_trust(ctx)
    refuse_if_at_work(ctx, ctx.store.task(name))
    with own(ctx, name) as task:
        task = follow_branch(ctx, task)
        if (path := sound_worktree(ctx, task)) and (edits := ctx.work.edits(path).changed):
            ctx.notify(f"{name}: uncommitted changes are not checked: {listed(edits)}")
        return check_owned(ctx, task)


def check_owned(ctx: Context, task: Task) -> Checked:
    """What needs no run comes first, then the commands, and the judges only if those pass."""
    problem = enforce_roles(ctx, task)
    task = task if task.headless else replace(task, feedback=None)
    head, meanwhile = head_with_work(ctx, task), honour_requests(ctx, task.name)
    if task.stage not in (Stage.APPROVED, Stage.CHECKING):
        task = ctx.store.save(moved(task, Trigger.CHECK))
    verdicts: list[Verdict] = []

    def ends(task: Task, *, ok: bool = False) -> Checked:
        return Checked(ctx.store.save(task), head, verdicts, ok)

    def goes_back(problem: str, details: str = "") -> Checked:
        feedback = render(ctx, "fix", problem=problem, details=details)
        return ends(sent_back(task, problem, feedback, ctx.config.go.fix_rounds))

    if problem := problem or flaw(ctx, task, head):
        return goes_back(problem)
    verdicts += run_gates(ctx, subject_of(ctx, head, ctx.base_head(), [task.name]), meanwhile)
    if (
        (red := first_red(verdicts))
        and (task.headless or task.supervised)
        and _base_shares(ctx, task, red)
    ):
        reason = f"{red.summary}, as it does on {ctx.base}"
        if not task.headless:
            return ends(moved(task, Trigger.REOPEN, reason))
        return ends(
            moved(task, Trigger.FAIL, f"{reason}\nrepair that, then `covey task retry {task.name}`")
        )
    if red:
        return goes_back(red.summary, red.output)

    if task.headless and (held := held_if_tampered(ctx, task)):
        return ends(held)
    judgement = judge(ctx, task, head, meanwhile)
    if task.headless and (held := held_if_tampered(ctx, task)):
        return ends(held)
    verdicts += judgement.verdicts
    if judgement.kind == "block":
        findings = "\n\n".join(each.output for each in judgement.verdicts if each.problem)
        return goes_back(judgement.reason, findings)
    if judgement.kind == "limited" and task.headless:
        return ends(replace(task, not_before=judgement.until, reason=judgement.reason))
    if judgement.kind != "pass":
        return ends(
            moved(task, Trigger.FAIL if task.headless else Trigger.REOPEN, judgement.reason)
        )
    return ends(passed(task, head) if task.stage is Stage.CHECKING else task, ok=True)


def _base_shares(ctx: Context, task: Task, red: Verdict) -> bool:
    """Then a fix round would be paid for nothing."""
    base = ctx.base_head()
    # The base may well fail a gate that names the change, which would hide a later one.
    plain = (red.gate, red.command) in ctx.config.gate_commands
    subject = Subject(base, base, changes=() if plain else task.changes)
    theirs = first_red(run_gates(ctx, subject, honour_requests(ctx, task.name)))
    return theirs is not None and same_failure(red, theirs)


def flaw(ctx: Context, task: Task, head: str) -> str | None:
    """What is wrong with a head whatever the gates say."""
    if marked := ctx.history.with_markers(head, task.conflicted):
        return f"conflict markers are left in {listed(marked)}"
    if links := ctx.history.dangling_links(ctx.base_head(), head):
        return f"{listed(links)} is a git repository of its own, so only a pointer to it would land"
    return frozen_problem(ctx, task, head)
