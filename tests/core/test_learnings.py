from covey.core.event import Event
from covey.core.learnings import learned
from covey.core.talk.inbox import Item


def test_incidents_are_gathered_and_what_is_no_pattern_is_left_out():
    red = {"from": "checking", "to": "fixing", "reason": "the lint gate (`ruff`) timed out"}
    log = [
        ("conflict", "a", {"between": ["a", "b"], "files": ["x.py"]}),
        ("inbox", "a", {"item": 1, "kind": "blocked", "text": "No key"}),
        ("denied", "a", {"tool": "Bash", "detail": "npm install left"}),
        ("denied", "b", {"tool": "Bash", "detail": "npm install right"}),
        ("denied", "b", {"tool": "Bash", "detail": "rm x"}),
        ("settled", "a", {"item": 1}),
        *[("flaky", "a", {"gate": "test"})] * 2,
        ("parked", None, {"agent": "codex"}),
        ("stage", "a", red),
        ("stage", "b", red),
    ]
    events = [Event(seq, seq * 60, *entry) for seq, entry in enumerate(log)]
    prompts = [Item(kind="prompt", task="a", time=0, text="", rule="Bash(make)")] * 2
    assert [(each.category, each.text) for each in learned(events, prompts)] == [
        ("recurring_failure_shape", "the lint gate (`ruff`) was red"),
        ("tooling_friction", "the test gate is flaky"),
        ("conflict_event", "conflict in x.py"),
        ("stuck_duration", "blocked for 4m: No key"),
        ("permission_pattern", "was denied Bash npm install"),
        ("permission_pattern", "asked for Bash(make)"),
    ]
