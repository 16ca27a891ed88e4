"""Every stage of a task, and every way between two of them.

A task moves only by `after(stage, trigger)`. Interactive and headless tasks share the table:

    queued -> [planning] -> building -> checking -> ready -> approved -> landed
                                         ^    |                 |
                                         |    v                 |
                                         fixing <---------------+

Spec tests are written in `building`, and a step that is being repaired stays in its stage.

A red gate and a refused landing both send work back to its author. A headless author gets a fix
round (FIX); an interactive one is simply building again (REOPEN), as is any task whose branch gains
a commit after it was checked. `failed` and `held` wait for a person, who leaves them with RETRY or
by taking the task over.
"""

from enum import StrEnum, auto

from covey.core.errors import CoveyError


class Stage(StrEnum):
    QUEUED = auto()
    PLANNING = auto()
    BUILDING = auto()
    CHECKING = auto()
    FIXING = auto()
    READY = auto()
    APPROVED = auto()
    LANDED = auto()
    FAILED = auto()
    HELD = auto()


class Trigger(StrEnum):
    PLAN = auto()
    BUILD = auto()
    CHECK = auto()
    PASS = auto()
    FIX = auto()
    REOPEN = auto()
    APPROVE = auto()
    LAND = auto()
    FAIL = auto()
    HOLD = auto()
    RETRY = auto()


_ANY = frozenset(Stage)
_OPEN = _ANY - {Stage.LANDED}
WORKING = frozenset({Stage.QUEUED, Stage.PLANNING, Stage.BUILDING, Stage.FIXING})
"""Stages in which the next step is an agent's."""

TRANSITIONS: dict[Trigger, tuple[frozenset[Stage], Stage]] = {
    Trigger.PLAN: (WORKING, Stage.PLANNING),
    Trigger.BUILD: (WORKING, Stage.BUILDING),
    Trigger.CHECK: (_ANY, Stage.CHECKING),
    Trigger.PASS: (frozenset({Stage.CHECKING}), Stage.READY),
    Trigger.FIX: (_OPEN - {Stage.QUEUED, Stage.PLANNING}, Stage.FIXING),
    Trigger.REOPEN: (_ANY, Stage.BUILDING),
    # A person may approve what no gate has seen: landing runs the gates on the merged tree anyway.
    Trigger.APPROVE: (_OPEN, Stage.APPROVED),
    # From any stage, since a branch can also reach the base without Covey.
    Trigger.LAND: (_OPEN, Stage.LANDED),
    Trigger.FAIL: (_OPEN, Stage.FAILED),
    Trigger.HOLD: (_OPEN, Stage.HELD),
    Trigger.RETRY: (frozenset({Stage.FAILED, Stage.HELD}), Stage.QUEUED),
}


def after(stage: Stage, trigger: Trigger) -> Stage:
    sources, target = TRANSITIONS[trigger]
    if stage not in sources:
        raise CoveyError(f"cannot {trigger} a task that is {stage}", "see `covey status`")
    return target
