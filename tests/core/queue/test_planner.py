import random
from dataclasses import dataclass, field
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from covey.core.queue.order import in_order
from covey.core.queue.planner import Land, Queue, Throw, next_step, wanted_tests


@dataclass
class World:
    """Branches that fail alone, in pairs, or conflict; and the queue's run through them."""

    size: int
    bad: set = field(default_factory=set)
    clashes: list = field(default_factory=list)
    conflicts: list = field(default_factory=list)
    needs: dict = field(default_factory=dict)
    repair: str | None = None
    """Set: the base is red, until this branch is in it."""

    def green(self, candidate):
        present = set(candidate)
        broken = self.repair is not None and self.repair not in present
        return not (broken or present & self.bad or any(pair <= present for pair in self.clashes))

    def merges(self, candidate):
        *before, last = candidate
        return not any(last in pair and pair <= {*before, last} for pair in self.conflicts)

    def run(self, jobs, chance=None):
        """With `chance`, tests end one at a time in a random order, else a round at a time."""
        pending = [str(number) for number in range(1, self.size + 1)]
        self.landed, self.blamed, self.rounds, self.runs_to_land = (), {}, 0, 0
        passed, thrown, running, trees = {}, {}, [], set()
        for _ in range(100_000):
            if not (pending or thrown):
                return self
            state = {"needs": self.needs, "passed": passed, "thrown": thrown, "running": running}
            queue = Queue(pending=tuple(pending), landed=self.landed, jobs=jobs, **state)
            step = next_step(queue, self.merges)
            if step is None:
                running = wanted_tests(queue, self.merges)
                assert 0 < len(running) <= jobs, "it would wait for ever"
                repeats = [each for each in running if frozenset(each) in trees]
                ended = repeats or ([chance.choice(running)] if chance else running)
                self.rounds += not repeats
                for candidate in ended:
                    assert all(self.merges(candidate[:n]) for n in range(1, len(candidate) + 1))
                    passed[candidate] = self.green(candidate)
                    trees.add(frozenset(candidate))
                running = [each for each in running if each not in ended]
            elif isinstance(step, Land):
                self.landed += step.branches
                assert passed[self.landed], "the base took a tree that had not passed"
                pending = [each for each in pending if each not in step.branches]
                self.runs_to_land = len(trees)
            else:
                pending = [each for each in pending if each != step.branch]
                if isinstance(step, Throw):
                    thrown[step.branch] = self.landed
                else:
                    thrown.pop(step.branch, None)
                    self.blamed[step.branch] = (step.why, step.partner)
        raise AssertionError("it did not end")


@pytest.mark.parametrize("jobs", [1, 4])
def test_a_good_batch_takes_one_run(jobs):
    world = World(8).run(jobs)
    assert (len(world.landed), world.runs_to_land) == (8, 1)


def test_the_fifth_of_eight_is_found_in_five_runs_or_three_rounds():
    one, four = (World(8, bad={"5"}).run(jobs) for jobs in (1, 4))
    assert one.blamed == four.blamed == {"5": ("red", None)}
    assert (one.runs_to_land, one.rounds, four.rounds) == (5, 6, 3)


def test_of_a_pair_one_lands_and_the_other_is_told_its_partner():
    one, four = (World(8, clashes=[{"3", "6"}]).run(jobs) for jobs in (1, 4))
    assert one.blamed == four.blamed == {"6": ("red", "3")}
    assert (len(one.landed), one.runs_to_land) == (7, 5) and four.rounds <= 4


def test_any_pair_of_eight_is_settled_in_five_rounds():
    for pair in combinations("12345678", 2):
        assert World(8, clashes=[set(pair)]).run(4).rounds <= 5


def test_a_hundred_branches_with_three_bad_land_in_25_runs():
    chance = random.Random(0)
    samples = [chance.sample(range(1, 101), 3) for _ in range(60)]
    for bad in [*samples, (1, 2, 3), (2, 4, 6), (98, 99, 100), (1, 50, 100), (3, 6, 9)]:
        world = World(100, bad=set(map(str, bad))).run(1)
        assert len(world.landed) == 97 and world.runs_to_land <= 25


@st.composite
def worlds(draw):
    size = draw(st.integers(2, 12))
    name = st.integers(1, size).map(str)
    pairs = st.lists(st.sets(name, min_size=2, max_size=2), max_size=3)
    needs = {max(pair, key=int): {min(pair, key=int)} for pair in draw(pairs)}
    return World(size, draw(st.sets(name, max_size=4)), draw(pairs), draw(pairs), needs)


@settings(max_examples=400)
@given(worlds(), st.integers(1, 5), st.none() | st.randoms(use_true_random=False))
def test_every_innocent_branch_lands_and_all_blame_is_true(world, jobs, chance):
    world.run(jobs, chance)
    landed = set(world.landed)
    assert sorted([*world.landed, *world.blamed], key=int) == [
        str(n + 1) for n in range(world.size)
    ]
    for branch in world.landed:
        assert world.needs.get(branch, set()) <= set(world.landed[: world.landed.index(branch)])
    for branch, (why, partner) in world.blamed.items():
        if why == "needs":
            assert partner in world.needs[branch] and partner not in landed
        elif partner is None:
            assert why == "red" and branch in world.bad
        else:
            pairs = world.conflicts if why == "conflict" else world.clashes
            assert partner in landed and {branch, partner} in pairs
            assert why == "conflict" or branch not in world.bad


@given(st.integers(1, 8), st.integers(1, 9), st.integers(1, 4))
def test_on_a_red_base_nobody_is_blamed_unless_a_branch_repairs_it(bad, repair, jobs):
    world = World(8, bad={str(bad)} - {str(repair)}, repair=str(repair)).run(jobs)
    if repair == 9:
        assert set(world.blamed.values()) == {("base", None)} and not world.landed
    else:
        assert set(world.blamed) == world.bad


def test_dependencies_come_first_and_then_what_conflicts_least():
    order = in_order(
        ["hub", "top", "leaf", "low"], {"top": {"low"}}, {"hub": 2, "leaf": 1, "low": 1}
    )
    assert order == ["low", "top", "leaf", "hub"]
