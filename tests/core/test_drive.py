from msgspec.structs import replace

from covey.app.tasks.create import draft
from covey.core.drive import Check, Land, State, Work, decide, unfinished
from covey.core.stages import Stage
from covey.core.task import Worker


def task(name, stage=Stage.QUEUED, **fields):
    return replace(draft(name, "stub", "Do it", headless=True), stage=stage, **fields)


def test_no_more_agents_run_than_there_are_jobs():
    state = State(tasks=[task(name) for name in "abcd"], running=[Work(("a",))], jobs=2)
    assert decide(state) == [Work(("b",))]


def test_a_check_does_not_take_an_agents_place():
    state = State(tasks=[task("a", Stage.CHECKING), task("b")], jobs=1)
    assert decide(state) == [Check(("a",)), Work(("b",))]


def test_a_fix_round_goes_before_new_work():
    assert decide(State(tasks=[task("a"), task("b", Stage.FIXING)], jobs=1)) == [Work(("b",))]


def test_jobs_that_already_run_are_adopted_whatever_the_limit():
    tasks = [task(name, Stage.BUILDING, worker=Worker(launch=name)) for name in "ab"]
    assert decide(State(tasks=[*tasks, task("c")], jobs=1)) == [Work(("a",)), Work(("b",))]


def test_tasks_that_claim_the_same_files_take_turns():
    tasks = [task("a", files=("src/",)), task("b", files=("./SRC/x.py",)), task("c", files=("s",))]
    assert decide(State(tasks=tasks, jobs=4)) == [Work(("a",)), Work(("c",))]


def test_a_task_whose_need_has_failed_does_not_keep_the_loop_waiting():
    state = State(tasks=[task("a", Stage.FAILED), task("b", needs=("a",))], jobs=4)
    assert (decide(state), unfinished(state)) == ([], set())


def test_only_tasks_approved_in_advance_land_and_a_late_one_joins_the_queue():
    tasks = [task(name, Stage.READY) for name in "abc"]
    state = State(tasks=tasks, jobs=4, to_land=frozenset("ab"))
    assert decide(state) == [Land(("a", "b"))]
    assert decide(replace(state, running=[Land(("a",))])) == [Land(("b",))]


def test_interactive_tasks_are_left_alone():
    assert decide(State(tasks=[task("a", Stage.BUILDING, headless=False)], jobs=4)) == []
