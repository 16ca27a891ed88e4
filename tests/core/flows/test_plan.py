import pytest
from hypothesis import given
from hypothesis import strategies as st

from covey.core.config.flows import Runner, runner_of
from covey.core.flows.freeze import freeze, is_intact
from covey.core.flows.plan import Brief, check_plan
from covey.core.spec import SpecRef

SPEC = SpecRef(
    id="cart",
    change="cart",
    path="specs/cart.md",
    requirements=("FR-1", "FR-10", "SC-1"),
    unchanged=("FR-10",),
)
BRIEF = Brief(SPEC, lambda path: path.startswith("tests/test_"))
PLAN = """\
---
task: cart
spec: specs/cart.md
files: [tests/test_cart.py, ./cart.py]
verify: make test
---
Return `{}` for a `TODO
list`, and
nothing else.

| # | Task | Covers | Files | Wave | Check |
|---|---|---|---|---|---|
| 1 | Test | FR-1 | `tests/test_cart.py` | 1 | fails |
| 2 | Build | FR-1, FR-10 | `cart.py` | 2 | passes |

- **Deferred:** SC-1 needs real traffic

## Change log
Settled the TODO.
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_sound_plan_gives_its_files_and_its_tests(newline):
    plan = check_plan(PLAN.replace("\n", newline), BRIEF)
    assert plan == (("tests/test_cart.py", "cart.py"), ("tests/test_cart.py",), [])


@pytest.mark.parametrize(
    ("old", "new", "line", "rule", "text"),
    [
        ("verify: make test", "verify:", 5, "P1", "needs `verify`"),
        ("spec: specs/cart.md", "x: y", 1, "P1", "needs `spec`"),
        ("verify: make test", "verify: a: b", 5, "P1", "not valid YAML"),
        ("[tests/test_cart.py, ./cart.py]", "cart.py", 4, "P1", "a list"),
        ("FR-1, FR-10", "FR-1", 13, "P2", "no task covers FR-10"),
        ("Test | FR-1", "Test | FR-10", 13, "P2", "no test file that covers FR-1"),
        ("FR-1, FR-10", "FR-7", 14, "P2", "covers none"),
        (" needs real traffic", "", 13, "P2", "no task covers SC-1"),
        ("`cart.py` |", "cart.py |", 14, "P3", "no file in backticks"),
        ("passes |", "- |", 14, "P3", "no check"),
        (", ./cart.py]", "]", 14, "P3", "cart.py is missing from `files`"),
        ("./cart.py]", "cart.py, b.py]", 4, "P3", "b.py is in `files`, but in no task"),
        ("`cart.py` |", "`../cart.py` |", 14, "P3", "not a path"),
        ("Wave", "Stage", 1, "P3", "no table"),
        ("`cart.py` | 2", "`tests/Test_cart.py` | 1", 14, "P4", "twice, here and on line 13"),
        ("`cart.py` |", "`tests/test_cart.py` |", 14, "P4", "frozen in wave 1"),
        ("| 2 | passes", "| last | passes", 14, "P4", "a number"),
        ("nothing else", "{something}", 9, "P5", "{something}"),
        ("| Build |", "| Build ??? |", 14, "P5", "???"),
        ("`tests/test_cart.py`", "`e2e/cart.spec.ts`", 13, "P6", "e2e/cart.spec.ts"),
    ],
)
def test_each_problem_is_named_with_its_line(old, new, line, rule, text):
    problems = check_plan(PLAN.replace(old, new), BRIEF).problems
    assert [each for each in problems if each[:2] == (line, rule) and text in each.text], problems


def test_a_plain_prompt_needs_a_test_or_a_reason_and_only_where_there_are_runners():
    text, brief = PLAN.replace("tests/test_cart.py", "README.md"), BRIEF._replace(spec=None)
    assert [each.rule for each in check_plan(text, brief).problems] == ["P2"]
    assert check_plan(text, Brief())[1:] == ((), [])
    assert check_plan(text.replace("verify", "untested: prose\nverify"), brief)[1:] == ((), [])


@given(st.integers(0, len(PLAN)), st.text("-|`{}[]:*&!?#>\n\r\0 a1", max_size=12))
def test_no_text_breaks_the_check(at, noise):
    check_plan(PLAN[:at] + noise + PLAN[at:], BRIEF)


def test_a_created_file_stays_identical_and_an_added_block_stays_unbroken():
    created = freeze("t", None, b"a\n", test=True)
    assert is_intact(created, b"a\n")
    assert not is_intact(created, b"a\nb\n") and not is_intact(created, None)
    older = freeze("t", b"old\nend\n", b"import\nold\n\nnew 1\nnew 2\nend\n", test=True)
    assert is_intact(older, b"new 1\nnew 2\nother\nimport")
    assert not is_intact(older, b"import\nold\nnew 1\nskip\nnew 2\nend\n")
    assert not is_intact(older, b"import\nold\n# new 1\nnew 2\nend\n")


def test_the_first_pattern_wins_and_names_stay_text():
    one, other = Runner(run="one {files}"), Runner(run="other")
    runners = {"tests/**/test_*.py": one, "*/*.py": other}
    assert runner_of(runners, "tests/test_a.py") is runner_of(runners, "tests/a/b/test_a.py") is one
    assert (runner_of(runners, "tests/a.py"), runner_of(runners, "a/b/c.py")) == (other, None)
    assert one.command(["-x", "$(a) b"]) == "one ./-x '$(a) b'"
    with pytest.raises(ValueError, match="outside quotes"):
        Runner(run="sh -c 'one {files}'")
