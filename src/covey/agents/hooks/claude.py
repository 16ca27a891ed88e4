"""Claude Code's hooks."""

import json
from collections.abc import Iterator

from msgspec.structs import replace

from covey.agents.hooks.base import SERVER, WAITING_SECONDS, Hooks, added, hook_command, mcp_url
from covey.agents.reading import Json, at, items, text, tokens
from covey.core.launch import Launch
from covey.core.talk.activity import Report
from covey.core.talk.inbox import Answer

_EVENTS = ("UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "Stop", "StopFailure")
_INPUT = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


class ClaudeHooks(Hooks):
    def hear(self, payload: Json) -> Report:
        report = super().hear(payload)
        if report.moment != "asks" or not (questions := _questions(payload)):
            return report
        lines = [line for question in questions for line in _worded(question)]
        if len(questions) > 1:
            lines.append("Answer each in turn, with a semicolon between.")
        return replace(report, text="\n".join(lines), choices=_labels(questions[0]), rule=None)

    def going_on(self, report: Report, mail: str) -> Json:
        """It would show a "block" as a problem with the hook."""
        return added(report, mail)

    def consent(self, report: Report, answer: Answer) -> Json:
        """A tool whose dialog is the whole point goes on only if it gets its input back."""
        given = report.payload.get("tool_input")
        if isinstance(given, dict) and (questions := _questions(report.payload)):
            parts = answer.text.split(";", len(questions) - 1)
            answers = {
                text(question, "question"): _chosen(question, part.strip())
                for question, part in zip(questions, parts, strict=False)
            }
            return {"behavior": "allow", "updatedInput": given | {"answers": answers}}
        if report.payload.get("tool_name") == "ExitPlanMode":
            return {"behavior": "allow", "updatedInput": given}
        return super().consent(report, answer)

    def size_in(self, record: Json) -> int:
        return tokens(at(record, "message", "usage"), *_INPUT)


def hook_settings(launch: Launch) -> Json:
    if (command := hook_command(launch)) is None:
        return {}
    report: Json = {"type": "command", "command": command}
    hooks = {event: [report] for event in _EVENTS}
    if not launch.task.headless:
        patient = report | {"timeout": WAITING_SECONDS}
        waiter = patient | {
            "command": f"{command} wait",
            "asyncRewake": True,
            # Without these, mail is announced as the error of a hook.
            "rewakeMessage": "Covey has mail for you:",
            "rewakeSummary": "Mail from Covey",
        }
        hooks |= {
            "SessionStart": [waiter],
            "PermissionRequest": [patient | {"command": f"{command} ask"}],
            "Stop": [report, waiter],
            "Interrupt": [report],
        }
    return {"hooks": {event: [{"hooks": each}] for event, each in hooks.items()}}


def mcp_args(launch: Launch) -> list[str]:
    if (url := mcp_url(launch)) is None:
        return []
    headers = {"Authorization": "Bearer ${COVEY_TOKEN}"}
    server = {"type": "http", "url": url, "headers": headers, "alwaysLoad": True}
    return [f"--mcp-config={json.dumps({'mcpServers': {SERVER: server}})}"]


def mcp_rules(launch: Launch) -> list[str]:
    return [f"mcp__{SERVER}"] if mcp_url(launch) else []


def _questions(payload: Json) -> list[object]:
    asks = payload.get("tool_name") == "AskUserQuestion"
    return items(payload, "tool_input", "questions") if asks else []


def _labels(question: object) -> tuple[str, ...]:
    return tuple(text(option, "label") for option in items(question, "options"))


def _worded(question: object) -> Iterator[str]:
    several = " (one or more, with commas between)" if at(question, "multiSelect") else ""
    yield text(question, "question") + several
    for number, option in enumerate(items(question, "options"), 1):
        words = filter(None, (text(option, "label"), text(option, "description")))
        yield f"  {number}. {': '.join(words)}"


def _chosen(question: object, answer: str) -> str:
    """Numbers stand for their options. Anything else is the person's own words."""
    labels = _labels(question)
    numbered = {str(number): label for number, label in enumerate(labels, 1)}
    picks = [pick.strip() for pick in answer.split(",")]
    if answer in labels or not all(pick in numbered for pick in picks):
        return answer
    return ", ".join(numbered[pick] for pick in picks)
