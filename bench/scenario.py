"""What a scenario is, and how its sides take turns."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from bench.lab import Lab, RunFailed, open_lab


class Unavailable(Exception):
    """This machine lacks something that a scenario or a side needs."""


@dataclass(frozen=True)
class Sample:
    """One run whose result was verified."""

    seconds: float | None
    test_runs: int | None = None
    readings: Mapping[str, float] = field(default_factory=dict)
    """What is not a time, by its unit."""


@dataclass(frozen=True)
class Side:
    name: str
    run: Callable[[Lab], Sample]
    offline_only: bool = False
    unavailable: str | None = None


@dataclass(frozen=True)
class Contest:
    """A scenario with all that it needs on disk. Each run gets its own clone of `repository`."""

    repository: Path
    covey: Side
    other: Side | None


@dataclass(frozen=True)
class Faster:
    """Covey's median is at least this many times shorter than the other side's."""

    times: float


@dataclass(frozen=True)
class Under:
    """Covey's median is below this time."""

    seconds: float


@dataclass(frozen=True)
class Within:
    """Covey's median is at most this many times the other side's."""

    times: float


@dataclass(frozen=True)
class Limits:
    """The median of each of these readings is at most this."""

    most: Mapping[str, float]


Target = Faster | Under | Within | Limits | None


@dataclass(frozen=True)
class Scenario:
    """`prepare` gets a scratch folder that all scenarios share. It alone may use the network."""

    name: str
    summary: str
    target: Target
    prepare: Callable[[Path], Contest]


@dataclass
class Result:
    """One side's samples. A side that was skipped or that failed once has none."""

    side: Side
    samples: list[Sample] = field(default_factory=list)
    skipped: str | None = None
    error: str | None = None


def measure(contest: Contest, runs: int, *, offline: bool) -> list[Result]:
    results = [
        Result(side, skipped=why_skip(side, offline=offline))
        for side in filter(None, (contest.covey, contest.other))
    ]
    for result in turns(results, runs):
        if result.skipped or result.error:
            continue
        try:
            with open_lab() as lab:
                lab.clone(contest.repository)
                result.samples.append(result.side.run(lab))
        except RunFailed as failure:
            result.samples.clear()
            result.error = str(failure)
    return results


def why_skip(side: Side, *, offline: bool) -> str | None:
    if side.offline_only and not offline:
        return "a peer runs only without a network, and this system gave no network namespace"
    return side.unavailable


def turns(results: list[Result], runs: int) -> Iterator[Result]:
    """Swap the order each round, so that a drifting machine favours neither side."""
    for run in range(runs):
        yield from reversed(results) if run % 2 else results
