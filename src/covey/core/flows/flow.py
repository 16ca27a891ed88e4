"""How far a headless task has got on its way to a build."""

from typing import Literal

from msgspec import Struct

from covey.core.spec import SpecRef

REPAIRS = 2
"""How often an agent is sent back to its plan, and how often to its spec tests."""


class Frozen(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A file of the spec tests. It is kept as hashes, which no rewriting of the branch changes."""

    path: str
    test: bool = False
    """It has a runner. Otherwise it is a helper."""
    whole: str | None = None
    """Of a file that the spec tests created."""
    blocks: tuple[tuple[int, str], ...] = ()
    """Of each run of lines that they added to an older file, with its length."""


class Flow(Struct, frozen=True, kw_only=True, omit_defaults=True):
    phase: Literal["plan", "spec-tests", "build"] = "build"
    kind: Literal["direct", "phases", "goal"] | None = None
    """Fixed when the task first leaves the queue."""
    plan: str | None = None
    """Its path in the repository."""
    since: str | None = None
    """The commit at which the last step was accepted. In the build, that is the freeze commit."""
    tests: tuple[str, ...] = ()
    """The files that the plan gives to the spec tests."""
    frozen: tuple[Frozen, ...] = ()
    ended: bool = False
    """The agent has finished the step, and Covey's check of it comes next."""
    repairs: int = 0
    problems: str | None = None
    """What the next repair round is told."""
    uncommitted: str | None = None
    """The head at the launch of a phase that ended well, but during a tamper alarm."""


def is_criterion(requirement: str) -> bool:
    return requirement.startswith("SC-")


def needing_tests(spec: SpecRef) -> list[str]:
    return [
        each for each in spec.requirements if not is_criterion(each) and each not in spec.unchanged
    ]
