"""Handing a worker's question to a headless orchestrator. Prompts and approvals are a person's."""

from covey.app.context import Context
from covey.app.mail.inbox import close_item, is_current
from covey.app.mail.send import send
from covey.app.oneshot.papers import Papers
from covey.app.oneshot.room import INERT
from covey.app.oneshot.run import Briefing, Errand, Reply, run_once
from covey.app.prompts import render
from covey.app.tasks.ownership import honour_requests
from covey.app.workers.limits import limited
from covey.core.errors import CoveyError
from covey.core.judging.replies import orchestrators_answer
from covey.core.stages import Stage
from covey.core.talk.inbox import Item
from covey.core.talk.mail import ORCHESTRATOR, Letter
from covey.core.task import Task
from covey.core.text import one_line
from covey.store.database import Shelf
from covey.store.locks import any_of

_KINDS = ("question", "blocked")
_SEAT = "orchestrator"


def open_questions(ctx: Context) -> list[int]:
    """The items of the inbox that the orchestrator has not had yet, oldest first."""
    if not ctx.config.supervisor.escalation.enabled:
        return []
    items = (item for kind in _KINDS for item in ctx.store.inbox.open(f"{kind} ").values())
    return sorted(item.id for item in items if item.id and _asker(ctx, item))


def escalate(ctx: Context, item: int) -> None:
    """Afterwards it is no longer among the open questions, whatever came of it."""
    with any_of([ctx.folder.lock(_SEAT)], honour_requests(ctx)):
        found = _if_open(ctx, item)
        if found is None or (task := _asker(ctx, found)) is None:
            return
        try:
            _consult(ctx, task, found)
        except CoveyError as error:
            _note(ctx, found, "left", error.cause)


def _had(ctx: Context) -> Shelf[str]:
    return Shelf(ctx.store, "escalated", str)


def _if_open(ctx: Context, number: int) -> Item | None:
    item, is_open = ctx.store.inbox.get(number) or (None, False)
    return item if is_open else None


def _asker(ctx: Context, item: Item) -> Task | None:
    """If the item is one for the orchestrator. A person attends to the tasks that are not run."""
    if item.kind not in _KINDS or item.relayed or _had(ctx).get(str(item.id)):
        return None
    task = ctx.store.find(item.task or "")
    unattended = task and (task.headless or task.supervised) and task.stage is not Stage.LANDED
    return task if unattended and is_current(item, task) else None


def _consult(ctx: Context, task: Task, item: Item) -> None:
    head, stopping = ctx.history.head(task.name) or ctx.base_head(), honour_requests(ctx)

    def meanwhile() -> None:
        stopping()
        if _if_open(ctx, item.id or 0) is None:
            raise CoveyError("it was answered first")

    def read(reply: Reply) -> None:
        if reply.outcome.kind != "done":
            return _note(ctx, item, "left", _trouble(reply))
        answer = orchestrators_answer(reply.text)
        meanwhile()
        close_item(ctx, item)
        text = f"On “{one_line(item.text)}”:\n{answer}"
        send(ctx, ORCHESTRATOR, Letter(kind="answer", to=task.name, text=text))
        return _note(ctx, item, "answered", answer)

    errand = Errand(
        seat=_SEAT,
        matter=str(item.id),
        task=task,
        agent=ctx.config.supervisor.agent or task.agent,
        phase="escalation",
        title=f"orchestrator, on item {item.id}",
        commit=head,
        timeout=ctx.config.supervisor.escalation.timeout_seconds,
        briefing=lambda: _brief(ctx, task, item),
    )
    run_once(ctx, errand, read, meanwhile)


def _brief(ctx: Context, task: Task, item: Item) -> Briefing:
    papers = Papers(ctx)
    others = (each for each in ctx.store.tasks() if each.id != task.id)
    tasks = "\n".join(f"{t.name} ({t.stage}): {one_line(t.prompt or '')}" for t in others)
    prompt = render(
        ctx,
        "escalation",
        task=task.name,
        says="is blocked" if item.kind == "blocked" else "asks",
        inert=INERT,
        question=papers.quote("question.md", item.text),
        prompt=papers.task(task),
        tasks=papers.quote("tasks.txt", tasks) if tasks else "There are none.",
        governance=papers.governance(task),
    )
    return Briefing(prompt, papers.files)


def _trouble(reply: Reply) -> str:
    if reply.outcome.kind == "limited":
        return limited(reply.agent, reply.outcome.until or 0)
    logged_out = reply.outcome.kind == "logged-out"
    return f"{reply.agent} is not logged in" if logged_out else reply.outcome.detail


def _note(ctx: Context, item: Item, outcome: str, text: str) -> None:
    with ctx.store.transaction():
        _had(ctx).put(str(item.id), outcome)
        ctx.store.emit(
            "escalated", item.task, item=item.id, outcome=outcome, text=one_line(text, 300)
        )
