"""The decisions of the drive loop.

`decide` sees only what the store holds and what is running, never how it came to be so. A loop that
starts after a crash therefore decides exactly as the one that crashed would have.
"""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from covey.core.driving.schedule import SETTLED, Slots, assign, outgrown, unmet_needs
from covey.core.stages import WORKING, Stage
from covey.core.task import Task


class Work(Struct, frozen=True):
    """Run the task's next headless phase, or adopt the one that runs."""

    tasks: tuple[str]
    agent: str


class Check(Struct, frozen=True):
    """Run the gates on the task's head."""

    tasks: tuple[str]


class Restack(Struct, frozen=True):
    """What it was built on has changed: hold it until that is ready again, then merge that in."""

    tasks: tuple[str]


class Land(Struct, frozen=True):
    """Approve what needs no person, and land it."""

    tasks: tuple[str, ...]


class Escalate(Struct, frozen=True):
    """Hand a worker's question to the orchestrator."""

    item: int
    tasks: tuple[()] = ()


Effect = Work | Check | Restack | Land | Escalate


class State(Struct, frozen=True, kw_only=True):
    tasks: Sequence[Task]
    """The headless ones, in the order in which they were added; and those that they need."""
    running: Sequence[Effect] = ()
    slots: Slots
    driving: bool = True
    """This loop holds the repository's drive lock. One that does not only lands its own tasks."""
    paused: bool = False
    broke: bool = False
    """The run's budget is spent."""
    to_land: frozenset[str] = frozenset()
    """The tasks that a person approved in advance."""
    turned: frozenset[str] = frozenset()
    """Supervised interactive tasks that have ended a turn with new commits."""
    questions: Sequence[int] = ()
    set_aside: Mapping[str, Task] = {}
    """Tasks that an effect could not move, as they were then. They rest until they change."""


def decide(state: State, now: float) -> list[Effect]:
    """What to start now."""
    if state.paused:
        return []
    by_name = {task.name: task for task in state.tasks}
    busy = {name for effect in state.running for name in effect.tasks}
    free = [task for task in _live(state) if task.name not in busy]
    effects: list[Effect] = []
    if state.driving:
        stale = {task.name for task in free if _restacks(task, by_name)}
        effects += [Restack((task.name,)) for task in free if task.name in stale]
        free = [task for task in free if task.name not in stale]
        checks = [t.name for t in free if t.stage is Stage.CHECKING and t.not_before <= now]
        effects += [Check((name,)) for name in (*checks, *sorted(state.turned - busy))]
        at_work = {e.tasks[0]: e.agent for e in state.running if isinstance(e, Work)}
        wanting = [t for t in free if t.stage in WORKING and (t.worker or not state.broke)]
        chosen = assign(wanting, by_name, at_work, state.slots, now)
        effects += [Work((name,), agent) for name, agent in chosen.items()]
        if not (state.broke or any(isinstance(effect, Escalate) for effect in state.running)):
            effects += map(Escalate, state.questions[:1])
    landing = {name for e in state.running if isinstance(e, Land) for name in e.tasks}
    if landable := _landable(state, free, by_name, landing):
        effects.append(Land(landable))
    return effects


def unfinished(state: State) -> set[str]:
    """The tasks that will still move without a person."""
    by_name = {task.name: task for task in state.tasks}
    names = {name for effect in state.running for name in effect.tasks}
    live = _live(state)

    def moves(task: Task) -> bool:
        if task.waits_for_needs or (task.stage is Stage.QUEUED and not state.broke):
            return all(need in names for need in unmet_needs(task, by_name))
        if task.stage in (Stage.READY, Stage.APPROVED):
            behind = (need for need in task.needs if need in by_name and need not in names)
            landed = all(by_name[need].stage is Stage.LANDED for need in behind)
            return outgrown(task, by_name) or (task.name in state.to_land and landed)
        works = task.stage in WORKING and (task.worker is not None or not state.broke)
        return works or task.stage is Stage.CHECKING

    while more := {task.name for task in live if task.name not in names and moves(task)}:
        names |= more
    return names


def next_alarm(state: State, now: float) -> float | None:
    """When a decision may change although nothing else has."""
    times = (*state.slots.parked.values(), *(task.not_before for task in state.tasks))
    return min((time for time in times if time > now), default=None)


def is_open(task: Task) -> bool:
    """Whether a run is about it."""
    at_rest = task.stage in (Stage.LANDED, Stage.FAILED, Stage.HELD) and not task.waits_for_needs
    return task.headless and not at_rest


def awaits_any_run(task: Task) -> bool:
    """Queued by `task add`, and not yet left for a person's review."""
    return task.standing and is_open(task) and task.stage not in SETTLED


def _live(state: State) -> list[Task]:
    return [t for t in state.tasks if t.headless and state.set_aside.get(t.name) != t]


def _restacks(task: Task, by_name: Mapping[str, Task]) -> bool:
    if task.waits_for_needs:
        return not unmet_needs(task, by_name)
    return is_open(task) and task.worker is None and outgrown(task, by_name)


def _landable(
    state: State, free: Sequence[Task], by_name: Mapping[str, Task], landing: set[str]
) -> tuple[str, ...]:
    """Each after all that it needs."""
    ready = [t for t in free if t.name in state.to_land and t.stage in SETTLED - {Stage.LANDED}]
    chosen: dict[str, None] = {}

    def comes_first(need: str) -> bool:
        landed = need not in by_name or by_name[need].stage is Stage.LANDED
        return landed or need in landing or need in chosen

    while more := [
        t.name for t in ready if t.name not in chosen and all(map(comes_first, t.needs))
    ]:
        chosen |= dict.fromkeys(more)
    return tuple(chosen)
