"""What holds for every built-in agent, and the readers' handling of what a live run cannot show."""

import ast
import inspect
import json
import re
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from covey.agents.catalog import builtin, dialect_of
from covey.agents.dialects import claude
from covey.agents.failures import reset_time
from covey.core.config.reading import combine
from covey.core.transcript import Said, Summary, UsedTool, joined
from covey.core.usage import Usage
from tests.rig.project import STUB

AGENTS = combine([builtin()]).agents
NOT_RUN = ("cursor", "agy", "copilot", "aider", "qwen")


def summary_of(name, *events):
    summary = Summary(Usage())
    for event in events:
        line = event if isinstance(event, str) else json.dumps(event)
        for happening in dialect_of(AGENTS[name]).read(line):
            summary.take(happening)
    return summary


@pytest.mark.parametrize("name", AGENTS)
def test_each_is_complete_and_takes_no_strange_screen_for_idle(name):
    agent = AGENTS[name]
    assert agent.runs_headless and agent.resume_args and agent.idle_timeout == 3600
    assert "model" in agent.options and "version" in agent.probes and agent.sandbox.write_dirs
    assert "full-auto" in agent.permission_args and agent.prompt_injection != "none"
    for pattern in (agent.screen.idle, agent.screen.limited, agent.screen.working):
        for screen in ("", "Loading...\n", "Proceed? [Y/n] \n", "user@host:~$ \n"):
            assert not re.search(pattern, screen, re.MULTILINE)
    assert not re.search(agent.ready_pattern, "Proceed? [Y/n] \n", re.MULTILINE)


@pytest.mark.parametrize("name", AGENTS)
def test_no_line_crashes_a_reader(name):
    source = inspect.getsource(inspect.getmodule(dialect_of(AGENTS[name])))
    nodes = ast.walk(ast.parse(source + inspect.getsource(claude)))
    constants = {node.value for node in nodes if isinstance(node, ast.Constant)}
    vocabulary = sorted(c for c in constants if isinstance(c, str) and len(c) < 25)
    words = st.sampled_from(vocabulary)
    leaves = words | st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)
    values = st.recursive(leaves, lambda v: st.lists(v) | st.dictionaries(words, v), max_leaves=4)

    @settings(max_examples=20)
    @given(values)
    def check(odd):
        for kind in vocabulary:
            summary_of(name, dict.fromkeys(vocabulary, odd) | {"type": kind, "event": kind})

    check()
    lines = [
        "",
        "null",
        "[1]",
        '{"type":',
        "[" * 10**5,
        '{"a":' * 10**5,
        '{"type":"\\ud800"}',
        "\0",
    ]
    assert summary_of(name, *lines).outcome is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("You've hit your limit · resets 3pm (Europe/Paris)", "2027-01-02T14:00Z"),
        ("limit reached, resets 9:30am (UTC)", "2027-01-03T09:30Z"),
        ("resets Jan 5 at 12am (Asia/Tokyo)", "2027-01-04T15:00Z"),
        ("or try again at Jan 3rd, 2027 6:13 PM.", "2027-01-03T18:13Z"),
        ("Please retry in 90.0s.", "2027-01-02T12:01:30Z"),
        ("Your quota will reset after 2h5m.", "2027-01-02T14:05Z"),
        ("Try again in 1 day 2 hours", "2027-01-03T14:00Z"),
        ("limited until 2027-02-01T08:00:00Z.", "2027-02-01T08:00Z"),
        ("usage limit reached|1798894800", "2027-01-02T13:00Z"),
        ("resets 3pm (Mars/Olympus)", None),
        ("try again at Feb 31, 9:00", None),
        ("try again later", None),
    ],
)
def test_a_stated_reset_time_is_read(text, expected):
    now = datetime(2027, 1, 2, 12, tzinfo=UTC)
    assert reset_time(text, now) == (expected and datetime.fromisoformat(expected).timestamp())


def test_claude_is_given_up_on_after_some_refused_logins_and_keeps_a_stated_reset():
    retry = {"type": "system", "subtype": "api_retry", "error_status": 401}
    assert summary_of("claude", retry | {"attempt": 1}).outcome is None
    assert summary_of("claude", retry | {"attempt": 3}).outcome.kind == "logged-out"
    limit = {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": 99}}
    result = {"type": "result", "is_error": True, "api_error_status": 429, "result": "Slow down"}
    assert summary_of("claude", limit, result).outcome.until == 99


def test_an_id_that_could_pass_for_a_flag_or_a_pattern_is_dropped():
    for odd in ("--yolo", "*", "../x"):
        assert (
            summary_of("codex", {"type": "thread.started", "thread_id": odd}).conversation is None
        )


def test_the_pieces_of_a_streamed_message_are_put_together():
    pieces = [
        Said("Al", True),
        Said("l", True),
        UsedTool("ls", ""),
        Said("A ", True),
        Said("B", True),
    ]
    assert list(joined(pieces)) == [Said("All"), UsedTool("ls", ""), Said("A B")]
    summary = Summary(Usage())
    for piece in pieces:
        summary.take(piece)
    assert summary.last_said == "A B"


def test_a_running_total_counts_only_what_it_gained():
    assert Usage(30, 3, 0.3).since(Usage(10, 1, 0.1)) == Usage(20, 2, 0.2)
    assert Usage(5, 1).since(Usage(10, 1)) == Usage(5, 1)


def assistant(**usage):
    content = [{"type": "text", "text": "Done"}]
    return {"type": "assistant", "message": {"content": content, "usage": usage}}


DOCUMENTED = {
    "cursor": [assistant(), {"type": "result", "usage": {"inputTokens": 1200, "outputTokens": 30}}],
    "qwen": [assistant(input_tokens=1200, output_tokens=30), {"type": "result"}],
    "copilot": [
        {"type": "assistant.message", "data": {"content": "Done"}},
        {"type": "assistant.usage", "data": {"inputTokens": 1200, "outputTokens": 30}},
        {"type": "result", "exitCode": 0},
    ],
    "agy": [
        {"event": "step_update", "step_update": {"state": "ACTIVE", "text_delta": "Do"}},
        {"event": "step_update", "step_update": {"state": "DONE", "text_delta": "ne"}},
        {"event": "step_update", "step_update": {"usage": {"input_tokens": 1200}}},
        {"event": "step_update", "step_update": {"usage": {"output_tokens": 30}}},
        {"event": "result", "result": {"status": "SUCCESS"}},
    ],
    "aider": ["litellm.RateLimitError: wait", "Done", "Tokens: 1.2k sent, 30 received."],
}


@pytest.mark.parametrize("name", NOT_RUN)
def test_the_documented_output_of_the_others_is_read(name):
    summary = summary_of(name, *DOCUMENTED[name])
    assert (summary.last_said, summary.usage) == ("Done", Usage(1200, 30))
    assert summary.outcome.kind == "done"


def test_each_of_the_others_is_handed_its_prompt_and_instructions(project):
    for name in NOT_RUN:
        project.configure(agents={name: {"command": [STUB["command"], "--headless"]}})
        files = "$GH_CONFIG_DIR/../*.md .cursor/rules/*"
        project.script(name, f'cat {files} >"$call/files" 2>/dev/null; touch {name}.txt')
        project.add(name, "--agent", name, prompt="Paint it")
    project.covey("go")
    for name in NOT_RUN:
        call = project.call(name)
        given = "\n".join([*call.args, call.prompt, (call.folder / "files").read_text()])
        assert given.count("Paint it") == given.count(f"Your branch is {name}") == 1
        assert project.git("diff", "--name-only", "main", name) == f"{name}.txt"
