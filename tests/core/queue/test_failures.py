import pytest

from covey.core.queue.failures import same_failure
from covey.core.verdict import Verdict


def red(output):
    return Verdict(gate="test", command="make", problem="failed", output=output, job="", time=0)


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("FAILED test_1", "FAILED test_2", False),
        ("FAILED test_sum[1]", "FAILED test_sum[2]", False),
        ("gates/0/a.py ..F [ 75%] in 1m2.5s", "gates/1/a.py ...F [100%] in 1m13.25s", True),
    ],
)
def test_numbers_count_only_in_names(one, other, same):
    assert same_failure(red(one), red(other)) == same
