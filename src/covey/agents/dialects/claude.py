"""Claude Code."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path

from covey.agents.failures import failure
from covey.agents.hooks.claude import hook_settings, mcp_args, mcp_rules
from covey.agents.reading import (
    Json,
    JsonLines,
    amount,
    at,
    home,
    items,
    named,
    records,
    subject,
    text,
    tokens,
)
from covey.core.launch import Extras, Launch
from covey.core.task import Task
from covey.core.transcript import Denied, Happening, Outcome, Said, Spent, UsedTool
from covey.core.usage import Usage

_INPUT = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
_LOGIN_ATTEMPTS = 3
"""It would try for three minutes. A token that has only expired is renewed sooner than this."""


class Claude(JsonLines):
    def extras(self, launch: Launch) -> Extras:
        args = [*mcp_args(launch), "--settings", json.dumps(_settings(launch))]
        if launch.instructions and launch.opening != "new":
            args += ["--system-prompt-snapshot", "off"]  # Else it keeps the first launch's.
        env = {}
        if launch.pre_trust and not launch.task.headless:
            env["CLAUDE_CODE_SANDBOXED"] = "1"  # Its only way to trust a folder for one launch.
        if launch.sandboxed:
            env["IS_SANDBOX"] = "1"  # Without it, root may not skip permissions.
        return Extras(args=tuple(args), env=env)

    def conversation(self, task: Task, env: Mapping[str, str]) -> str | None:
        """It keeps no transcript of a session that never got a message."""
        return task.conversation.id if _transcripts(task.conversation.id, env) else None

    def spent(self, conversation: str, env: Mapping[str, str]) -> Usage | None:
        totals = [
            _usage(record, "totalCostUSD")
            for file in _transcripts(conversation, env)
            for record in records(file, "cost-state")
            if record.get("type") == "cost-state"
        ]
        return totals[-1] if totals else None

    def events(self, event: Json) -> Iterator[Happening]:
        match event:
            case {"subtype": "api_retry", "error_status": 401}:
                if amount(event, "attempt") >= _LOGIN_ATTEMPTS:
                    yield Outcome("logged-out", text(event, "error"))
            case {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected"} as info}:
                yield Outcome("limited", "its usage limit", amount(info, "resetsAt") or None)
            case {"type": "result"}:
                yield Spent(_usage(event, "total_cost_usd"), running_total=True)
        yield from messages(event)


def messages(event: Json) -> Iterator[Happening]:
    """The part of its output format that other CLIs have adopted."""
    match event:
        case {"type": "system", "subtype": "init" | "session_start"}:
            yield named(text(event, "session_id"), text(event, "model"))
        case {"type": "assistant"}:
            for block in items(event, "message", "content"):
                if at(block, "type") == "text":
                    yield Said(text(block, "text"))
                elif at(block, "type") == "tool_use":
                    yield UsedTool(text(block, "name"), subject(at(block, "input")))
        case {"type": "result"}:
            for denial in items(event, "permission_denials"):
                yield Denied(text(denial, "tool_name"), subject(at(denial, "tool_input")))
            yield _outcome(event)


def _outcome(result: Json) -> Outcome:
    """Its `subtype` is "success" after an API error too."""
    if not result.get("is_error"):
        return Outcome("done")
    errors = "; ".join(map(text, items(result, "errors"))) or text(result, "error", "message")
    detail = errors or text(result, "result") or text(result, "subtype")
    return failure(detail, result.get("api_error_status"))


def _settings(launch: Launch) -> Json:
    # As a setting, since --add-dir opens a dialog for a folder that it does not trust yet.
    permissions: Json = {"additionalDirectories": launch.folders, "allow": mcp_rules(launch)}
    if launch.unattended:
        permissions["allow"] += [f"Bash({c}{rest})" for c in launch.commands for rest in ("", " *")]
    settings: Json = {"permissions": permissions} | hook_settings(launch)
    if launch.sandboxed:
        settings |= {"sandbox": {"enabled": False}, "skipDangerousModePermissionPrompt": True}
    return settings


def _transcripts(conversation: str, env: Mapping[str, str]) -> list[Path]:
    return list(home(env, "CLAUDE_CONFIG_DIR", ".claude").glob(f"projects/*/{conversation}.jsonl"))


def _usage(record: Json, cost: str) -> Usage:
    models = items(record, "modelUsage")
    return Usage(
        sum(tokens(model, *_INPUT) for model in models),
        sum(tokens(model, "outputTokens") for model in models),
        amount(record, cost),
    )
