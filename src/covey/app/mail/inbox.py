"""All that waits for a person: prompts, questions, conflicts, approvals and failures."""

from collections import Counter
from typing import NamedTuple

from msgspec.structs import replace

from covey.app.context import Context
from covey.core.stages import Stage
from covey.core.talk.inbox import Item
from covey.core.task import Task
from covey.core.text import escaped, one_line

_ORDER = ("prompt", "question", "blocked", "mail", "conflict", "stuck", "failure", "approval")


class Recurring(NamedTuple):
    rule: str
    times: int
    tasks: int


def open_item(ctx: Context, key: str, item: Item) -> Item:
    """Once, for as long as one is open under this key."""
    with ctx.store.transaction():
        if known := ctx.store.inbox.open(key).get(key):
            return known
        # Spelled out, since a person must see every byte of a command before allowing it.
        item = ctx.store.inbox.add(key, replace(item, text=escaped(item.text)))
        ctx.store.emit("inbox", item.task, item=item.id, kind=item.kind, text=one_line(item.text))
        return item


def close_item(ctx: Context, item: Item) -> None:
    with ctx.store.transaction():
        if (found := ctx.store.inbox.get(item.id or 0)) and found[1]:
            ctx.store.inbox.close(item)
            ctx.store.emit("settled", item.task, item=item.id)


def close_items(ctx: Context, prefix: str) -> None:
    for item in ctx.store.inbox.open(prefix).values():
        close_item(ctx, item)


def is_current(item: Item, task: Task | None) -> bool:
    if item.task is None:
        return True
    launch = task.worker.launch if task and task.worker else None
    return task is not None and item.launch in (None, launch) and item.time >= task.created


def inbox(ctx: Context) -> list[Item]:
    """What holds an agent up comes first."""
    tasks = {task.name: task for task in ctx.store.tasks()}
    stored = ctx.store.inbox.open().values()
    items = [_with_remedy(item) for item in stored if is_current(item, tasks.get(item.task or ""))]
    items += filter(None, (_from_stage(ctx, task) for task in tasks.values()))
    return sorted(items, key=lambda item: _ORDER.index(item.kind))


def recurring(ctx: Context) -> list[Recurring]:
    """The prompts that came more than once."""
    prompts = [item for item in ctx.store.inbox.recent() if item.kind == "prompt" and item.rule]
    times = Counter(str(item.rule) for item in prompts)
    tasks = Counter(str(rule) for rule, _ in {(item.rule, item.task) for item in prompts})
    return [Recurring(rule, n, tasks[rule]) for rule, n in times.most_common() if n > 1]


def _with_remedy(item: Item) -> Item:
    if item.kind in ("question", "blocked") or (item.relayed and item.choices):
        remedy = f"covey answer {item.id} TEXT"
    elif item.relayed:
        remedy = f"covey answer {item.id} yes|no"
    else:
        remedy = item.remedy or f"covey attach {item.task}"
    return replace(item, remedy=remedy)


def _from_stage(ctx: Context, task: Task) -> Item | None:
    if task.stage not in (Stage.READY, Stage.FAILED, Stage.HELD):
        return None
    if task.waits_for_needs or (task.stage is Stage.FAILED and _is_abandoned(ctx, task)):
        return None
    since = ctx.store.last_change(task.name)
    if task.stage is Stage.READY:
        text, remedy = task.reason or "it passed the gates", f"covey land {task.name}"
        return Item(kind="approval", task=task.name, time=since, text=text, remedy=remedy)
    text, remedy = f"{task.stage}: {task.reason}", f"covey task retry {task.name}"
    return Item(kind="failure", task=task.name, time=since, text=text, remedy=remedy)


def _is_abandoned(ctx: Context, task: Task) -> bool:
    """Its fix rounds are spent, and the user has asked not to be troubled with that."""
    spent = task.feedback is not None and task.rounds >= ctx.config.go.fix_rounds
    return spent and ctx.config.supervisor.correction.on_exhausted == "abandon"
