"""What a person is shown before approving, and sending work back instead."""

from typing import NamedTuple

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.gates.run import known_verdicts, subject_of
from covey.app.judges.judge import known_judgements
from covey.app.landing.approve import protected_paths
from covey.app.mail.send import send
from covey.app.prompts import render
from covey.app.tasks.ownership import own, refuse_if_at_work
from covey.core.errors import CoveyError
from covey.core.safety.risks import risks
from covey.core.stages import Stage, Trigger
from covey.core.talk.mail import PERSON, Letter, Message, check_letter
from covey.core.task import Task, moved
from covey.core.text import one_line
from covey.core.verdict import Verdict


class Review(NamedTuple):
    stat: str
    verdicts: list[Verdict] | None
    """None if the gates have not seen this head."""
    risks: list[str]
    protected: list[str]


def review(ctx: Context, task: Task, head: str) -> Review:
    base = ctx.base_head()
    changed = ctx.history.changed_paths(base, head)
    verdicts = known_verdicts(ctx, subject_of(ctx, head, base, [task.name]), since=0)
    return Review(
        stat="".join(ctx.history.diff(base, head, stat=True)).rstrip(),
        verdicts=None if verdicts is None else [*verdicts, *known_judgements(ctx, task, head)],
        risks=risks(changed, lambda path: ctx.history.read(head, path) is None),
        protected=protected_paths(ctx, base, head),
    )


def reject(ctx: Context, name: str, why: str) -> Message | None:
    """Withdraws any approval. Returns the mail that tells an interactive worker."""
    letter = Letter(kind="feedback", to=name, text=why)
    check_letter(letter)
    refuse_if_at_work(ctx, ctx.store.task(name))
    with own(ctx, name, demand=True) as task, ctx.store.transaction():
        if task.stage in (Stage.QUEUED, Stage.LANDED):
            raise CoveyError(f"{name} is {task.stage}, so there is nothing to send back")
        feedback, reason = render(ctx, "reject", why=why), f"rejected: {one_line(why)}"
        if task.headless:
            task = replace(task, feedback=feedback, rounds=0, merge_first=None)
            ctx.store.save(moved(task, Trigger.FIX, reason), "rejected")
            return None
        ctx.store.save(moved(task, Trigger.REOPEN, reason), "rejected")
        return send(ctx, PERSON, letter)
