import pytest

from covey.core.errors import CoveyError
from covey.core.stages import TRANSITIONS, Stage, Trigger, after


def test_every_stage_can_be_reached_and_every_trigger_has_a_row():
    assert {target for _, target in TRANSITIONS.values()} == set(Stage)
    assert set(TRANSITIONS) == set(Trigger)


def test_only_a_check_makes_a_task_ready():
    ways = [sources for sources, target in TRANSITIONS.values() if target is Stage.READY]
    assert ways == [{Stage.CHECKING}]


def test_a_landed_task_cannot_fail():
    with pytest.raises(CoveyError, match="cannot fail a task that is landed"):
        after(Stage.LANDED, Trigger.FAIL)
