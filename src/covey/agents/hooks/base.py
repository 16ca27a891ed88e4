"""Hook calls: what their payloads mean, and what to print in reply.

The base class speaks the shape that Claude Code and Codex share, and that any agent can use.
"""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import ClassVar, Literal

from covey.agents.reading import Json, decoded, named, text, tokens
from covey.core.launch import Launch
from covey.core.talk.activity import Moment, Report
from covey.core.talk.inbox import Answer
from covey.core.verdict import digest

SERVER = "covey"
"""Never `[mcp] name`: that needs no trust, and all tools under this name are allowed."""
WAITING_SECONDS = 7 * 24 * 3600
"""The time limit of a hook that waits for a person, or for mail."""
_READING_TOOLS = {"read", "read_file", "grep", "grep_search", "glob", "webfetch", "websearch"}
_TAIL_BYTES = 1 << 20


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

    def hear(self, payload: Json) -> Report:
        moment = self.moments.get(text(payload, "hook_event_name"), "other")
        tool, arguments = text(payload, "tool_name"), payload.get("tool_input")
        arguments = arguments if isinstance(arguments, dict) else {}
        subject = str(arguments.get("command") or arguments.get("file_path") or "")
        conversation = named(text(payload, "session_id")).conversation
        return Report(
            moment="limited" if payload.get("error") == "rate_limit" else moment,
            payload=payload,
            conversation=None if _of_a_subagent(payload) else conversation or None,
            call=digest(tool, subject or json.dumps(_asked(arguments), sort_keys=True)),
            text=_in_full(tool, arguments) if moment == "asks" else "",
            rule=f"{tool}({' '.join(subject.split()[:2])})" if "command" in arguments else tool,
            only_read=tool.lower() in _READING_TOOLS,
        )

    def context(self, report: Report, mail: str) -> Json | None:
        """The reply that puts `mail` before the model, if any does. At rest it starts a turn."""
        if _of_a_subagent(report.payload):
            return None
        if report.moment == "rests":
            return self.going_on(report, mail)
        return added(report, mail) if report.moment in ("started", "prompted", "tooled") else None

    def going_on(self, report: Report, mail: str) -> Json | None:
        return {"decision": "block", "reason": mail}

    def verdict(self, report: Report, answer: Answer) -> Json:
        """The reply that carries a person's answer to a prompt."""
        refusal = {"behavior": "deny", "message": answer.text or "The user said no."}
        decision = self.consent(report, answer) if answer.allow else refusal
        return {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}}

    def consent(self, report: Report, answer: Answer) -> Json:
        return {"behavior": "allow"}

    def context_tokens(self, report: Report) -> int:
        """How full its context is at the end of a turn; 0 if that is not known."""
        sizes = map(self.size_in, _latest_first(text(report.payload, "transcript_path")))
        return tokens(report.payload, "context_tokens") or next(filter(None, sizes), 0)

    def size_in(self, record: Json) -> int:
        """Of the request that this record of its transcript tells of, if it does."""
        return 0


def added(report: Report, mail: str) -> Json:
    event = report.payload["hook_event_name"]
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": mail}}


def hook_command(launch: Launch) -> str | None:
    return launch.env.get("COVEY_HOOK")


def mcp_url(launch: Launch) -> str | None:
    url = launch.env.get("COVEY_BROKER_URL")
    return f"{url}/mcp" if url and launch.agent.mcp else None


def _of_a_subagent(payload: Json) -> bool:
    """Mail that one of those took would never reach the worker itself."""
    return bool(payload.get("agent_id"))


def _asked(arguments: Json) -> Json:
    """Without what the answer to a dialog adds, or fills in."""
    return {
        k: v
        for k, v in arguments.items()
        if k not in ("answers", "annotations", "plan", "planFilePath")
    }


def _in_full(tool: str, arguments: Json) -> str:
    values = {k: v if isinstance(v, str) else json.dumps(v) for k, v in arguments.items()}
    return "\n".join([tool, *(f"{key}: {value}" for key, value in values.items())])


def _latest_first(transcript: str) -> Iterator[Json]:
    """The worker names the file, which could be a FIFO or endless."""
    with (
        suppress(OSError, ValueError),
        open(transcript, "rb", opener=lambda p, how: os.open(p, how | os.O_NONBLOCK)) as file,
    ):
        size = os.fstat(file.fileno()).st_size
        file.seek(max(size - _TAIL_BYTES, 0))
        lines = file.read(min(size, _TAIL_BYTES)).split(b"\n")
        yield from filter(None, map(decoded, reversed(lines)))
