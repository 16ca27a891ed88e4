"""Where a task goes when a phase, a check or a landing has ended."""

from collections.abc import Sequence

from msgspec.structs import replace

from covey.core.stages import Trigger
from covey.core.task import Task, moved
from covey.core.text import count, listed
from covey.core.transcript import Denied, Outcome


def after_phase(task: Task, outcome: Outcome, denials: Sequence[Denied], *, changed: bool) -> Task:
    retry = f"then `covey task retry {task.name}`"
    if outcome.kind == "logged-out":
        return moved(task, Trigger.FAIL, f"{task.agent} is not logged in; log in, {retry}")
    if outcome.kind != "done":
        return moved(task, Trigger.FAIL, f"{task.agent} failed: {outcome.detail}")
    if not changed and denials:
        refused = listed((f"{each.tool} {each.detail}".strip() for each in denials), 3)
        reason = f"{task.agent} made no change and was denied {refused}; allow that, {retry}"
        return moved(task, Trigger.FAIL, reason)
    if not changed and task.feedback is None:
        return moved(task, Trigger.FAIL, f"{task.agent} made no change")
    return moved(replace(task, built=True, feedback=None), Trigger.CHECK)


def passed(task: Task, head: str) -> Task:
    return moved(replace(task, judged=head, conflicted=(), feedback=None), Trigger.PASS)


def sent_back(
    task: Task, reason: str, feedback: str, fix_rounds: int, *, with_base: bool = False
) -> Task:
    """Back to its author: a fix round while there are any left, or the person's own session."""
    if not task.headless:
        return moved(replace(task, feedback=feedback), Trigger.REOPEN, reason)
    task = replace(task, feedback=feedback, merge_first="base" if with_base else None)
    if task.rounds >= fix_rounds:
        spent = f" after {count(task.rounds, 'fix round')}" if task.rounds else ""
        return moved(task, Trigger.FAIL, reason + spent)
    return moved(replace(task, rounds=task.rounds + 1), Trigger.FIX, reason)


def with_new_head(task: Task) -> Task:
    """The branch moved after it was checked, approved or landed, so none of that holds."""
    trigger = Trigger.CHECK if task.headless else Trigger.REOPEN
    return moved(replace(task, judged=None), trigger, "the branch has new commits")
