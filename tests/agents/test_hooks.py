import json
import os

import pytest

from covey.agents.catalog import builtin
from covey.agents.hooks.catalog import hooks_of
from covey.core.config.reading import combine
from covey.core.talk.activity import read_screen
from covey.core.talk.inbox import Answer
from tests.rig.broker import Worker, item, items

DIALECTS = ("plain", "claude", "codex", "gemini", "opencode")


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("junk", [None, 7, "\0", [[]], {"questions": [3, {"options": [None]}]}])
def test_a_payload_of_any_shape_is_heard(dialect, junk):
    hooks = hooks_of(dialect)
    fields = dict.fromkeys(("tool_input", "details", "session_id", "transcript_path"), junk)
    fields |= {"tool_name": "AskUserQuestion", "notification_type": "ToolPermission"}
    for event in (junk, *hooks.moments):
        report = hooks.hear(fields | {"hook_event_name": event})
        assert report.conversation is None and hooks.context_tokens(report) == 0
        json.dumps([hooks.context(report, "mail"), hooks.verdict(report, Answer(allow=True))])


def test_a_subagent_takes_no_mail_and_names_no_conversation():
    hooks = hooks_of("claude")
    report = hooks.hear({"hook_event_name": "PostToolUse", "session_id": "s", "agent_id": "a"})
    assert (report.moment, report.conversation) == ("tooled", None)
    assert hooks.context(report, "mail") is None


def test_the_context_is_that_of_the_last_request_and_a_fifo_has_none(tmp_path):
    def size(file):
        return hooks.context_tokens(hooks.hear({"transcript_path": str(file)}))

    hooks, file = hooks_of("claude"), tmp_path / "transcript"
    usages = ({"input_tokens": n, "cache_read_input_tokens": 100} for n in (9, 5))
    lines = [json.dumps({"message": {"usage": usage}}) for usage in usages]
    file.write_text("\n".join(["x" * (2 << 20), *lines, "{}", '{"cut sh']))
    os.mkfifo(tmp_path / "fifo")
    assert [size(each) for each in (file, tmp_path / "fifo", tmp_path)] == [105, 0, 0]


def test_several_options_of_a_question_are_picked_by_their_numbers():
    hooks = hooks_of("claude")
    options = [{"label": label} for label in ("Red", "Green", "Blue")]
    asked = {"questions": [{"question": "Which?", "options": options, "multiSelect": True}]}
    call = {"tool_name": "AskUserQuestion", "tool_input": asked}
    report = hooks.hear({"hook_event_name": "PermissionRequest", **call})
    for typed, taken in (("1, 3", "Red, Blue"), ("4; or 1", "4; or 1")):
        decision = hooks.consent(report, Answer(allow=True, text=typed))
        assert decision["updatedInput"]["answers"] == {"Which?": taken}


def test_mail_that_is_worth_a_turn_is_not_spent_on_the_start_of_a_session(project):
    worker = Worker(project, "a")
    project.covey("tell", "a", "Wake up")
    assert worker.hook("SessionStart") is None
    assert "Wake up" in str(worker.hook("UserPromptSubmit"))


def test_each_of_geminis_prompts_takes_the_place_of_the_last(project):
    project.configure(agents={"stub": {"dialect": "gemini"}})
    worker = Worker(project, "a")
    for command in ("make one", "make two"):
        details = {"type": "exec", "command": command}
        worker.hook("Notification", notification_type="ToolPermission", details=details)
    assert items(project) == [item(project, "make two")]
    worker.hook("AfterTool", tool_name="run_shell_command")
    assert items(project) == []


@pytest.mark.parametrize(
    ("agent", "screen"),
    [
        ("claude", "{0}\n❯\u00a0{1}\n{0}\n  ? for shortcuts".format("─" * 40, "{}")),
        ("opencode", "\n  ┃\n  ┃  {}\n  ┃\n  ┃  Build\n  ╹" + "▀" * 20 + "\n  ctrl+p commands"),
    ],
)
def test_an_input_line_that_holds_a_persons_draft_is_not_idle(agent, screen):
    known = combine([builtin()]).agents[agent]
    seen = [read_screen(known, "", screen.format(draft)) for draft in ("", "rm the old")]
    assert seen == ["idle", "unknown"]
