"""Which tasks get an agent next, and which agent."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct

from covey.core.stages import Stage
from covey.core.task import Task

SETTLED = frozenset({Stage.READY, Stage.APPROVED, Stage.LANDED})
"""A task in one of these can be built on."""


class Slots(Struct, frozen=True, kw_only=True):
    jobs: int
    caps: Mapping[str, int] = {}
    """The agents that tasks without one of their own may get, each with its limit."""
    parked: Mapping[str, float] = {}
    """Agents that have hit a rate limit, and until when."""


def unmet_needs(task: Task, by_name: Mapping[str, Task]) -> list[str]:
    def met(need: Task) -> bool:
        apart = task.needs_landed and need.stage is not Stage.LANDED
        return need.stage in SETTLED and not apart and not outgrown(need, by_name)

    return [name for name in task.needs if name in by_name and not met(by_name[name])]


def outgrown(task: Task, by_name: Mapping[str, Task]) -> bool:
    """Whether a task that it was built on has since been sent back, or has another head."""
    return task.stage is not Stage.LANDED and any(
        name in by_name and (by_name[name].stage not in SETTLED or by_name[name].judged != head)
        for name, head in task.built_on.items()
    )


def assign(
    wanting: Sequence[Task],
    by_name: Mapping[str, Task],
    at_work: Mapping[str, str],
    slots: Slots,
    now: float,
) -> dict[str, str]:
    """Jobs that run already come first, then begun work, then the queue by priority and age."""
    chosen = {task.name: task.agent for task in wanting if task.worker}
    load = Counter([*at_work.values(), *chosen.values()])
    if load.total() >= slots.jobs:
        return chosen
    claims = [
        path for name in (*at_work, *chosen) if name in by_name for path in by_name[name].files
    ]
    urgency = _urgency(by_name)
    for task in sorted(wanting, key=lambda task: (task.stage is Stage.QUEUED, urgency[task.name])):
        if load.total() >= slots.jobs:
            break
        if task.worker or unmet_needs(task, by_name) or _overlap(task.files, claims):
            continue
        if agent := _agent_for(task, load, slots, now):
            chosen[task.name] = agent
            load[agent] += 1
            claims += task.files
    return chosen


def _agent_for(task: Task, load: Counter[str], slots: Slots, now: float) -> str | None:
    """A conversation stays with its agent, unless that one is parked."""

    def rests(agent: str) -> bool:
        return slots.parked.get(agent, 0) > now

    free_choice = task.pooled and (not task.conversation.opened or rests(task.agent))
    agents = list(slots.caps) if free_choice and slots.caps else [task.agent]
    able = (a for a in agents if not rests(a) and load[a] < slots.caps.get(a, slots.jobs))
    return min(able, key=lambda agent: load[agent], default=None)


def _urgency(by_name: Mapping[str, Task]) -> dict[str, int]:
    """A task is as urgent as the most urgent that waits for it. Lower is more."""
    urgency = {name: task.priority for name, task in by_name.items()}
    raised = [task for task in by_name.values() if task.needs and task.stage is Stage.QUEUED]
    while raised:
        task = raised.pop()
        for need in task.needs:
            if need in urgency and urgency[task.name] < urgency[need]:
                urgency[need] = urgency[task.name]
                raised.append(by_name[need])
    return urgency


def _overlap(paths: Iterable[str], claims: Sequence[str]) -> bool:
    """A folder covers what is in it."""

    def folder(path: str) -> str:
        return f"{path.casefold().strip('/')}/".removeprefix("./")

    return any(
        mine.startswith(theirs) or theirs.startswith(mine)
        for mine in map(folder, paths)
        for theirs in map(folder, claims)
    )
