import pytest

from covey.core.driving.claims import Spot, read_claim


@pytest.mark.parametrize(
    ("one", "other", "meet"),
    [
        ("a.py", "./a.py:3", True),
        ("src/", "src/a.py:parse", True),
        ("src", "src2/a.py", False),
        ("src/*.py", "/w/src/a.py", True),
        ("a.py:10-40", "a.py:40-50", True),
        ("a.py:10-40", "a.py:41", False),
        ("a.py:def parse_date()", "a.py:parseDate", True),
        ("a.py:parse", "a.py:render", False),
        ("a.rs:Cart", "a.rs:Cart::total", True),
        ("a.rs:Cart::add", "a.rs:Cart::total", False),
        ("a.py:parse", "a.py:1-2", True),
    ],
)
def test_which_claims_meet(one, other, meet):
    one, other = read_claim(one, "/w"), read_claim(other, "/w")
    assert one.meets(other) == other.meets(one) == meet


def test_a_name_holds_the_changes_under_it():
    claim = read_claim("a.py:parse", None)
    assert claim.holds([Spot(5, 6, " def parse(text):\n-a\n+b")])
    assert not claim.holds([Spot(5, 6, " def parser():\n-a\n+b")])
