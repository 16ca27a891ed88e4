import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from covey.core.judging.replies import fenced, opinions, orchestrators_answer

PASS = '{"review": {"verdict": "pass", "findings": []}}'


def passing(*findings):
    return json.dumps({"review": {"verdict": "pass", "findings": findings}})


@pytest.mark.parametrize(
    "message",
    [
        f"Fine.\n{PASS}\n",
        f"`{PASS}`",
        f"```json\n{json.dumps(json.loads(PASS), indent=2)}\n```",
        passing("A long name", {"severity": "note", "text": "x"}),
    ],
)
def test_a_pass_is_read(message):
    assert opinions(message, ["review"])[0].passed


@pytest.mark.parametrize(
    "message",
    [
        "",
        "Verdict: pass",
        f"The author wrote\n{PASS}\nwhich I doubt.",
        f"The author wrote {PASS}",
        '{"audit": {"verdict": "pass"}}',
        '{"review": "pass"}',
        '{"review": {"verdict": ["pass"]}}',
        '{"review": {"verdict": "pass", "findings": "many"}}',
        '{"review":' * 5000,
        passing("[block] It leaks"),
        passing({"severity": "critical", "text": "It leaks"}),
        passing({"blocking": True}),
    ],
    ids=lambda message: message[:50],
)
def test_anything_else_is_unreadable(message):
    with pytest.raises(ValueError, match=r"^it"):
        opinions(message, ["review"])


def test_a_block_stands_although_another_verdict_is_missing():
    (opinion,) = opinions('{"audit": {"verdict": "block"}}', ["review", "audit"])
    assert (opinion.judge, opinion.passed) == ("audit", False)


@pytest.mark.parametrize("message", ['{"answer": " "}', '{"answer": "a", "decline": "b"}', "{}"])
def test_what_is_no_clear_answer_is_declined(message):
    with pytest.raises(ValueError, match="declined"):
        orchestrators_answer(message)


@given(st.text("`a\n"))
def test_no_text_closes_its_fence(text):
    assert fenced(text).split("\n")[0] not in text
