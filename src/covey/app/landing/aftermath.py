"""What follows a result: the task's stage, word to its author, and word to the others."""

from collections.abc import Collection, Sequence

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.landing import tickets
from covey.app.mail.send import send
from covey.app.prompts import render
from covey.app.tasks.ownership import own_if_free, own_name
from covey.app.tasks.worktree import sound_worktree
from covey.core.driving.rounds import sent_back, with_new_head
from covey.core.errors import CoveyError
from covey.core.queue.landing import Entry, Result, Ticket
from covey.core.stages import Stage, Trigger
from covey.core.talk.mail import COVEY, Letter
from covey.core.task import Task, moved
from covey.core.text import escaped, listed


def settle(ctx: Context, ticket: Ticket, result: Result) -> None:
    """The task first, so that whoever waits for the ticket finds it in its new stage."""
    entry, task = ticket.entry, ctx.store.find(ticket.entry.branch)
    # One that has moved on is not waited for: its holder may be an agent's hour-long phase.
    if task is not None and _is_concerned(task, entry, result):
        with own_name(ctx, entry.branch) as task:
            if task is not None and _is_concerned(task, entry, result):
                _move_task(ctx, task, entry, result)
    tickets.close(ctx, ticket, result)


def announce(ctx: Context, branches: Sequence[str], paths: Collection[str]) -> None:
    news = f"{listed(branches, 20)} landed on {ctx.base}, changing {listed(sorted(paths), 20)}."
    for task in ctx.store.tasks():
        if task.name in branches or task.stage is not Stage.BUILDING:
            continue
        rebased = ctx.config.supervisor.branch_refresh and _refresh(ctx, task.name)
        if rebased or task.worker is not None:
            text = news + (f" Your branch has been rebased onto {ctx.base}." if rebased else "")
            send(ctx, COVEY, Letter(kind="artifact", to=task.name, text=text))


def is_at_rest(ctx: Context, task: Task) -> bool:
    """Whether Covey may change its worktree without getting in an agent's way."""
    from covey.app.workers.company import is_alive

    if not is_alive(ctx, task):
        return True
    presence = ctx.store.presence(task)
    confined = task.worker is not None and task.worker.sandboxed
    return presence is not None and presence.activity == "idle" and not confined


def _is_concerned(task: Task, entry: Entry, result: Result) -> bool:
    if result.kind == "landed":
        return task.stage is not Stage.LANDED and not (task.headless and task.worker)
    return task.stage is Stage.APPROVED and task.judged == entry.head


def _move_task(ctx: Context, task: Task, entry: Entry, result: Result) -> None:
    if result.kind == "landed":
        task = ctx.store.save(moved(replace(task, judged=entry.head), Trigger.LAND))
        if ctx.history.head(task.name) not in (entry.head, None):
            ctx.store.save(with_new_head(task))
    elif result.kind == "waiting":
        ctx.store.save(replace(task, reason=result.reason), "waiting", reason=result.reason)
    elif result.kind == "withdrawn":
        trigger = Trigger.CHECK if task.headless else Trigger.REOPEN
        ctx.store.save(moved(task, trigger, result.reason))
    else:
        _send_back(ctx, task, result)


def _send_back(ctx: Context, task: Task, result: Result) -> None:
    """A headless task's merge is started with its fix round."""
    merging = task.headless
    if not task.headless and result.kind == "conflict":
        merging = _start_merge(ctx, task)
        task = replace(task, conflicted=result.files)
    step = (
        f"Covey has started merging {ctx.base} in this worktree."
        if merging
        else f"Commit your work, then merge {ctx.base_name} into your branch."
    )
    if result.kind == "conflict":
        feedback = render(ctx, "conflict", problem=result.reason, step=step)
    else:
        feedback = render(ctx, "fix", problem=result.reason, details=f"{result.output}\n\n{step}")
    with ctx.store.transaction():
        rounds = ctx.config.go.fix_rounds
        ctx.store.save(sent_back(task, result.reason, feedback, rounds, with_base=True))
        if not task.headless:
            send(ctx, COVEY, Letter(kind="feedback", to=task.name, text=escaped(feedback)))


def _start_merge(ctx: Context, task: Task) -> bool:
    path = sound_worktree(ctx, task)
    if path is None or not is_at_rest(ctx, task) or ctx.work.edits(path).changed:
        return False
    try:
        ctx.work.start_merge(path, ctx.base_head(), f"Merge branch '{ctx.base}' into {task.name}")
    except CoveyError:
        return False
    return True


def _refresh(ctx: Context, name: str) -> bool:
    from covey.app.tasks.rebase import rebase_onto_base

    with own_if_free(ctx, name) as task:
        if task is None or task.headless or task.borrowed or not is_at_rest(ctx, task):
            return False
        head = ctx.history.head(name)
        if head is None or ctx.merger.merge(ctx.base_head(), head).conflicts:
            return False
        return rebase_onto_base(ctx, task)[0].rebased != task.rebased
