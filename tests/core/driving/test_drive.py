import random
from collections import Counter
from itertools import pairwise

import pytest
from msgspec.structs import replace

from covey.app.tasks.create import draft
from covey.core.driving.drive import (
    Check,
    Land,
    Restack,
    State,
    Work,
    decide,
    next_alarm,
    unfinished,
)
from covey.core.driving.rounds import after_phase, passed, sent_back
from covey.core.driving.schedule import SETTLED, Slots, outgrown, unmet_needs
from covey.core.stages import Stage, Trigger
from covey.core.task import Worker, moved
from covey.core.transcript import Outcome


def task(name, stage=Stage.QUEUED, **fields):
    return replace(draft(name, "x", "Do it", headless=True), stage=stage, **fields)


def state(*tasks, jobs=4, caps=None, parked=None, **rest):
    return State(tasks=tasks, slots=Slots(jobs=jobs, caps=caps or {}, parked=parked or {}), **rest)


def work(name, agent="x"):
    return Work((name,), agent)


def test_no_more_agents_run_than_there_are_jobs():
    assert decide(state(*map(task, "abcd"), jobs=2, running=[work("a")]), 0) == [work("b")]


def test_a_check_does_not_take_an_agents_place():
    tasks = task("a", Stage.CHECKING), task("b")
    assert decide(state(*tasks, jobs=1), 0) == [Check(("a",)), work("b")]


def test_a_fix_round_goes_before_new_work():
    assert decide(state(task("a"), task("b", Stage.FIXING), jobs=1), 0) == [work("b")]


def test_a_task_is_as_urgent_as_what_waits_for_it():
    tasks = task("a"), task("low", priority=2), task("top", priority=0, needs=("low",))
    assert decide(state(*tasks, jobs=1), 0) == [work("low")]


def test_jobs_that_already_run_are_adopted_whatever_the_limit_or_the_budget():
    tasks = [task(name, Stage.BUILDING, worker=Worker(launch=name)) for name in "ab"]
    assert decide(state(*tasks, task("c"), jobs=1, broke=True), 0) == [work("a"), work("b")]


def test_tasks_that_claim_the_same_files_take_turns():
    tasks = task("a", files=("src/",)), task("b", files=("./SRC/x.py",)), task("c", files=("s",))
    assert decide(state(*tasks), 0) == [work("a"), work("c")]


def test_another_agent_takes_over_from_a_parked_one_unless_the_task_named_it():
    parked = state(task("a", pooled=True), task("b"), caps={"x": 2, "y": 1}, parked={"x": 50})
    assert (decide(parked, 0), next_alarm(parked, 0)) == ([work("a", "y")], 50)
    assert decide(parked, 50) == [work("a"), work("b")]


def test_a_task_whose_need_has_failed_does_not_keep_the_loop_waiting():
    stuck = state(task("a", Stage.FAILED), task("b", needs=("a",)))
    assert (decide(stuck, 0), unfinished(stuck)) == ([], set())


def test_a_task_is_restacked_when_what_it_was_built_on_changes():
    upper = task("b", Stage.READY, needs=("a",), built_on={"a": "1"})
    assert decide(state(task("a", Stage.READY, judged="1"), upper), 0) == []
    assert decide(state(task("a", Stage.READY, judged="2"), upper), 0) == [Restack(("b",))]


def test_only_tasks_approved_in_advance_land_and_each_after_what_it_needs():
    tasks = task("b", Stage.READY, needs=("a",)), task("a", Stage.READY), task("c", Stage.READY)
    assert decide(state(*tasks, to_land=frozenset("ab")), 0) == [Land(("a", "b"))]
    assert decide(state(*tasks, to_land=frozenset("b")), 0) == []


def test_interactive_tasks_are_checked_only_when_their_turn_has_ended():
    mine = task("a", Stage.BUILDING, headless=False)
    assert decide(state(mine), 0) == []
    assert decide(state(mine, turned=frozenset("a")), 0) == [Check(("a",))]


class Simulation:
    """The loop as data: effects end in a random order, and anything that can go wrong does."""

    CAPS, JOBS = {"x": 5, "y": 4}, 8

    def __init__(self, seed, size):
        self.chance = chance = random.Random(seed)
        self.tasks, self.running, self.parked, self.now = {}, [], {}, 0.0
        for number in range(size):
            earlier = [str(n) for n in range(max(0, number - 20), number)]
            needs = chance.sample(earlier, min(len(earlier), chance.choice([0, 0, 0, 1, 2])))
            self.tasks[str(number)] = task(
                str(number),
                needs=tuple(needs),
                files=(f"d{chance.randrange(12)}" + chance.choice(["", "/a", "/b"]),),
                priority=chance.randrange(3),
                pooled=chance.random() < 0.8,
            )

    def run(self):
        while True:
            # Those that have landed are left out, as nothing about them can change.
            tasks = [each for each in self.tasks.values() if each.stage is not Stage.LANDED]
            limits = {"jobs": self.JOBS, "caps": self.CAPS, "parked": self.parked}
            now = state(*tasks, running=self.running, to_land=frozenset(self.tasks), **limits)
            for effect in decide(now, self.now):
                self.begin(effect)
            self.check_limits()
            if not self.running and not unfinished(now):
                return
            if not self.running:
                self.now = next_alarm(now, self.now)
                assert self.now is not None, "it would wait for ever"
            elif self.chance.random() < 0.01:
                self.running = []  # A crash. Workers run on.
            else:
                self.chance.shuffle(self.running)
                for _ in range(min(len(self.running), self.chance.randint(1, 6))):
                    self.now += 1
                    self.end(self.running.pop())

    def put(self, task):
        self.tasks[task.name] = task

    def heads_under(self, task):
        unlanded = (self.tasks[n] for n in task.needs if self.tasks[n].stage is not Stage.LANDED)
        return {need.name: need.judged for need in unlanded}

    def begin(self, effect):
        assert not {n for each in self.running for n in each.tasks} & set(effect.tasks)
        self.running.append(effect)
        if isinstance(effect, Work) and (task := self.tasks[effect.tasks[0]]).worker is None:
            assert self.parked.get(effect.agent, 0) <= self.now
            assert all(self.tasks[need].stage in SETTLED for need in task.needs)
            if task.stage is Stage.QUEUED:
                task = replace(moved(task, Trigger.BUILD), built_on=self.heads_under(task))
            opened = replace(task.conversation, opened=True)
            self.put(
                replace(task, agent=effect.agent, worker=Worker(launch=""), conversation=opened)
            )

    def check_limits(self):
        working = [task for task in self.tasks.values() if task.worker]
        assert len(working) <= self.JOBS
        assert all(n <= self.CAPS[a] for a, n in Counter(task.agent for task in working).items())
        claims = sorted(f"{task.files[0]}/" for task in working)
        assert not any(b.startswith(a) for a, b in pairwise(claims))

    def end(self, effect):
        for task in (replace(self.tasks[name], worker=None) for name in effect.tasks):
            luck = self.chance.random()
            if isinstance(effect, Work) and luck < 0.02:
                self.parked[task.agent] = self.now + 200
            elif isinstance(effect, Work):
                outcome = Outcome("failed", "it timed out") if luck > 0.99 else Outcome("done")
                task = after_phase(task, outcome, [], changed=True)
            elif isinstance(effect, Restack) and unmet_needs(task, self.tasks):
                task = replace(moved(task, Trigger.HOLD), waits_for_needs=True)
            elif isinstance(effect, Restack):
                task = moved(moved(task, Trigger.HOLD), Trigger.RETRY)
                task = replace(task, built_on=self.heads_under(task))
            elif isinstance(effect, Land) and self.heads_under(task):
                pass
            elif luck < 0.15:
                task = sent_back(task, "red", "Fix it", 3)
            elif isinstance(effect, Check):
                task = passed(task, str(luck))
            else:
                assert not outgrown(task, self.tasks) or not self.heads_under(task)
                task = moved(task, Trigger.LAND)
            self.put(task)


@pytest.mark.parametrize(("seed", "size"), [(0, 1000), *((seed, 60) for seed in range(1, 30))])
def test_under_crashes_limits_and_timeouts_caps_hold_and_every_task_ends(seed, size):
    simulation = Simulation(seed, size)
    simulation.run()
    tasks = simulation.tasks

    def behind_a_failure(task):
        return task.stage is Stage.FAILED or any(behind_a_failure(tasks[n]) for n in task.needs)

    assert all(task.stage is Stage.LANDED or behind_a_failure(task) for task in tasks.values())
    assert sum(task.stage is Stage.LANDED for task in tasks.values()) > size / 2
