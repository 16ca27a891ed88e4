"""Hook calls: what their payloads mean, and what to print in reply.

The base class speaks the shape that Claude Code and Codex share, and that any agent can use.
"""

import json
from collections.abc import Mapping
from typing import Any, ClassVar, Literal

from covey.core.activity import Moment, Report
from covey.core.inbox import Answer
from covey.core.verdict import digest


class Hooks:
    moments: ClassVar[Mapping[str, Moment]] = {
        "SessionStart": "started",
        "UserPromptSubmit": "prompted",
        "PreToolUse": "tool",
        "PostToolUse": "tooled",
        "PostToolUseFailure": "tooled",
        "PermissionRequest": "asks",
        "Stop": "rests",
        "Interrupt": "interrupted",
        "StopFailure": "interrupted",
    }
    relay: ClassVar[Literal["beside", "before", "never"]] = "beside"
    """Whether a prompt's hook waits beside the agent's own dialog, before it, or cannot answer."""

    def hear(self, payload: dict[str, Any]) -> Report:
        moment = self.moments.get(str(payload.get("hook_event_name")), "other")
        tool, arguments = str(payload.get("tool_name", "")), payload.get("tool_input")
        arguments = arguments if isinstance(arguments, dict) else {}
        subject = str(arguments.get("command") or arguments.get("file_path") or "")
        conversation = payload.get("session_id")
        return Report(
            moment="limited" if payload.get("error") == "rate_limit" else moment,
            payload=payload,
            conversation=conversation if isinstance(conversation, str) else None,
            call=digest(tool, subject),
            text=_in_full(tool, arguments) if moment == "asks" else "",
            rule=f"{tool}({' '.join(subject.split()[:2])})" if "command" in arguments else tool,
        )

    def context(self, report: Report, text: str) -> dict[str, Any] | None:
        """The reply that puts `text` before the model, if any does. At rest it starts a turn."""
        if report.moment == "rests":
            return {"decision": "block", "reason": text}
        if report.moment not in ("started", "prompted", "tooled"):
            return None
        event = report.payload["hook_event_name"]
        return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}

    def verdict(self, report: Report, answer: Answer) -> dict[str, Any]:
        """The reply that carries a person's answer to a prompt."""
        refusal = {"behavior": "deny", "message": answer.text or "The user said no."}
        decision = {"behavior": "allow"} if answer.allow else refusal
        return {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}}

    def context_tokens(self, report: Report) -> int:
        """How full its context is at the end of a turn; 0 if that is not known."""
        return 0


def _in_full(tool: str, arguments: Mapping[str, Any]) -> str:
    values = {k: v if isinstance(v, str) else json.dumps(v) for k, v in arguments.items()}
    return "\n".join([tool, *(f"{key}: {value}" for key, value in values.items())])


def hooks_of(dialect: str) -> Hooks:
    return Hooks()
