"""The decisions of the drive loop.

`decide` sees only what the store holds and what is running, never how it came to be so. A loop that
starts after a crash therefore decides exactly as the one that crashed would have.
"""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from covey.core.stages import WORKING, Stage
from covey.core.task import Task


class Work(Struct, frozen=True):
    """Run the task's next headless phase, or adopt the one that runs."""

    tasks: tuple[str]


class Check(Struct, frozen=True):
    """Run the gates on the task's head."""

    tasks: tuple[str]


class Land(Struct, frozen=True):
    """Approve what needs no person, and land it."""

    tasks: tuple[str, ...]


Effect = Work | Check | Land


class State(Struct, frozen=True, kw_only=True):
    tasks: Sequence[Task]
    """In the order in which they were added."""
    running: Sequence[Effect] = ()
    jobs: int
    driving: bool = True
    """This loop holds the repository's drive lock. One that does not only lands its own tasks."""
    paused: bool = False
    to_land: frozenset[str] = frozenset()
    """The tasks that a person approved in advance."""
    set_aside: Mapping[str, Task] = {}
    """Tasks that an effect could not move, as they were then. They rest until they change."""


def decide(state: State) -> list[Effect]:
    """What to start now."""
    if state.paused:
        return []
    busy = {name for effect in state.running for name in effect.tasks}
    free = [task for task in _live(state) if task.name not in busy]
    effects: list[Effect] = []
    if state.driving:
        effects += [Check((task.name,)) for task in free if task.stage is Stage.CHECKING]
        effects += _work(state, [task for task in free if task.stage in WORKING])
    landable = tuple(task.name for task in free if _lands_next(state, task))
    if landable:
        effects.append(Land(landable))
    return effects


def unfinished(state: State) -> set[str]:
    """The tasks that will still move without a person."""
    stages = {task.name: task.stage for task in state.tasks}
    waiting = [task for task in _live(state) if task.stage is Stage.QUEUED]
    names = {name for effect in state.running for name in effect.tasks} | {
        task.name
        for task in _live(state)
        if task.stage in WORKING - {Stage.QUEUED}
        or task.stage is Stage.CHECKING
        or _lands_next(state, task)
    }
    for task in waiting:  # A task needs only earlier ones, so one pass is enough.
        if all(need in names for need in unmet_needs(task, stages)):
            names.add(task.name)
    return names


def unmet_needs(task: Task, stages: Mapping[str, Stage]) -> list[str]:
    return [need for need in task.needs if stages.get(need, Stage.LANDED) is not Stage.LANDED]


def _live(state: State) -> list[Task]:
    return [
        task for task in state.tasks if task.headless and state.set_aside.get(task.name) != task
    ]


def _lands_next(state: State, task: Task) -> bool:
    return task.name in state.to_land and task.stage in (Stage.READY, Stage.APPROVED)


def _work(state: State, candidates: Sequence[Task]) -> list[Work]:
    """Jobs that run already come first, then begun work, then the queue in its order."""
    by_name = {task.name: task for task in state.tasks}
    stages = {task.name: task.stage for task in state.tasks}
    active = [effect.tasks[0] for effect in state.running if isinstance(effect, Work)]
    claims = [path for name in active if name in by_name for path in by_name[name].files]
    started: list[Work] = []
    for task in sorted(candidates, key=lambda task: (not task.worker, task.stage is Stage.QUEUED)):
        if task.worker is None and (
            len(active) + len(started) >= state.jobs
            or unmet_needs(task, stages)
            or any(_overlap(path, claim) for path in task.files for claim in claims)
        ):
            continue
        started.append(Work((task.name,)))
        claims += task.files
    return started


def _overlap(one: str, other: str) -> bool:
    """A folder covers what is in it."""
    one, other = (f"{path.casefold().strip('/')}/".removeprefix("./") for path in (one, other))
    return one.startswith(other) or other.startswith(one)
