"""What to test, land and throw out next.

A *candidate* is a sequence of branches, merged in that order onto the base as the queue found it.
The queue first tests everything at once. When that is red it looks for the shortest red prefix, in
as many places at a time as there are jobs, and lands each green candidate as soon as it is known.
Jobs that the search does not need test what would remain without each suspect, and then work out
whom to blame.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import chain
from typing import Literal

from msgspec import Struct

Candidate = tuple[str, ...]
Merges = Callable[[Candidate], bool]
"""Whether the last branch of a candidate merges cleanly onto the others."""


class Queue(Struct, frozen=True, kw_only=True):
    pending: Candidate
    landed: Candidate = ()
    needs: Mapping[str, Collection[str]] = {}
    """The branches of this queue that each one may only land after."""
    passed: Mapping[Candidate, bool] = {}
    thrown: Mapping[str, Candidate] = {}
    """Those that are out but not yet blamed, each with what had landed when it was red."""
    running: Sequence[Candidate] = ()
    jobs: int = 1


class Land(Struct, frozen=True):
    branches: Candidate


class Throw(Struct, frozen=True):
    """Out of the queue; a `Blame` follows."""

    branch: str


class Blame(Struct, frozen=True):
    branch: str
    why: Literal["red", "conflict", "needs", "base"]
    partner: str | None = None
    """The branch that it clashes with or waits for. None: the base as the queue found it."""
    evidence: Candidate = ()


def next_step(queue: Queue, merges: Merges) -> Land | Throw | Blame | None:
    """None when only a test can tell more."""
    landed, pending = queue.landed, queue.pending
    for branch, after in queue.thrown.items():
        good, bad = _bounds(queue, branch, merges)
        if bad == good + 1:
            return Blame(branch, "red", after[bad - 1] if bad else None, (*after[:bad], branch))
    if best := max(_green_extensions(queue), key=len, default=None):
        return Land(best)
    for branch in pending:
        for need in queue.needs.get(branch, ()):
            if need not in landed and need not in pending:
                return Blame(branch, "needs", need)
    if not pending:
        return None
    first = pending[0]
    if not merges((*landed, first)):
        size = next(n for n in range(len(landed) + 1) if not merges((*landed[:n], first)))
        return Blame(first, "conflict", landed[size - 1] if size else None, (*landed[:size], first))
    if _base_is_red(queue):
        tried = all(each in queue.passed for each in _repairs(queue, merges))
        return Blame(first, "base") if tried else None
    if queue.passed.get((*landed, first)) is False and (landed or () in queue.passed):
        return Throw(first)
    return None


def wanted_tests(queue: Queue, merges: Merges) -> list[Candidate]:
    """What should be running, the most useful first. Any other test is no longer of use."""
    wanted: list[Candidate] = []
    for candidate in _by_use(queue, merges):
        if candidate not in queue.passed and candidate not in wanted:
            wanted.append(candidate)
        if len(wanted) == queue.jobs:
            break
    return wanted


def _by_use(queue: Queue, merges: Merges) -> Iterator[Candidate]:
    landed = queue.landed
    if _base_is_red(queue):
        yield from _repairs(queue, merges)
        return
    line = _line(queue, queue.pending, merges)
    prefixes = [line[:size] for size in range(len(landed) + 1, len(line) + 1)]
    red = next((n for n, each in enumerate(prefixes, 1) if queue.passed.get(each) is False), 0)
    begun = [each for each in prefixes[: red - 1 if red else None] if each in queue.running]
    suspects = line[len(landed) : len(landed) + red]
    if not red:
        # Late arrivals get a test beside the first, rather than starting that one again.
        yield from begun[:1] + prefixes[-1:]
    else:
        yield from begun or (prefixes[n - 1] for n in _cuts(0, red, queue.jobs))
        if red == 1 and not landed:
            yield ()
    if begun and red > queue.jobs:  # Its result may make any guess pointless.
        suspects = ()
    for suspect in suspects:
        rest = _line(queue, [each for each in queue.pending if each != suspect], merges)
        yield from [rest] if rest != landed else []
    spare = queue.jobs - (len(suspects) * 2 - 1 if red else len(prefixes[-1:]))
    yield from chain.from_iterable(
        _blame_tests(queue, each, merges, spare) for each in queue.thrown
    )
    yield from ((each,) for each in reversed(suspects) if landed and merges((each,)))


def _line(queue: Queue, branches: Sequence[str], merges: Merges) -> Candidate:
    """What has landed, then all of `branches` that merge. The others wait for their turn."""
    line = queue.landed
    for branch in branches:
        if all(need in line for need in queue.needs.get(branch, ())) and merges((*line, branch)):
            line = (*line, branch)
    return line


def _cuts(good: int, bad: int, most: int) -> list[int]:
    """Up to `most` points that split the gap evenly."""
    count = min(most, bad - good - 1)
    points = (good + (bad - good) * n / (count + 1) for n in range(1, count + 1))
    return [int(point + 0.49) for point in points]


def _green_extensions(queue: Queue) -> Iterator[Candidate]:
    size, pending = len(queue.landed), set(queue.pending)
    for candidate, passed in queue.passed.items():
        more = candidate[size:]
        if passed and more and candidate[:size] == queue.landed and pending.issuperset(more):
            needs = (need for branch in more for need in queue.needs.get(branch, ()))
            yield from [more] if all(need in candidate for need in needs) else []


def _base_is_red(queue: Queue) -> bool:
    return not queue.landed and queue.passed.get(()) is False


def _repairs(queue: Queue, merges: Merges) -> list[Candidate]:
    """On a red base: each branch by itself, with those that it needs."""
    alone = (
        _line(
            queue,
            [b for b in queue.pending if b == branch or b in queue.needs.get(branch, ())],
            merges,
        )
        for branch in queue.pending
    )
    return [each for each in alone if each]


def _bounds(queue: Queue, branch: str, merges: Merges) -> tuple[int, int]:
    """It is red after the first `bad` of what had landed, and was not after the first `good`."""
    after = queue.thrown[branch]
    trials = [(*after[:size], branch) for size in range(len(after) + 1)]
    bad = next(size for size, each in enumerate(trials) if queue.passed.get(each) is False)
    if bad and trials[0] not in queue.passed and merges(trials[0]):
        return -1, bad
    fine = (size for size in range(bad) if queue.passed.get(trials[size]) or not size)
    good = max(fine, default=-1)
    while good + 1 < bad and not merges(trials[good + 1]):
        good += 1
    return good, bad


def _blame_tests(queue: Queue, branch: str, merges: Merges, jobs: int) -> Iterator[Candidate]:
    """Whether it fails alone, which is the likeliest; then where its partner is."""
    after, (good, bad) = queue.thrown[branch], _bounds(queue, branch, merges)
    gap = [(*after[:size], branch) for size in range(good + 1, bad)]
    sizes = [0, *_cuts(0, bad, jobs - 1)] if good < 0 else _cuts(good, bad, max(jobs, 1))
    chosen = [each for each in gap if each in queue.running and good >= 0]
    chosen = chosen or [each for size in sizes if merges(each := (*after[:size], branch))]
    yield from chosen or gap[:1]
