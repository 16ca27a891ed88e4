"""Codex's hooks."""

import hashlib
import json
import re

from msgspec.structs import replace

from covey.agents.hooks.base import SERVER, WAITING_SECONDS, Hooks, hook_command, mcp_url
from covey.agents.reading import Json, at, tokens
from covey.core.launch import Launch
from covey.core.talk.activity import Report

_REPORT_SECONDS = 30
_INTERRUPT_SECONDS = 3
"""The most that it grants this event."""
_GRACE = "mcp_optional_startup_grace_ms"


class CodexHooks(Hooks):
    relay = "before"

    def hear(self, payload: Json) -> Report:
        report = super().hear(payload)
        # A patch comes as a "command", whose first words are the same every time.
        return replace(report, rule="apply_patch") if _is_patch(payload) else report

    def size_in(self, record: Json) -> int:
        return tokens(at(record, "payload", "info", "last_token_usage"), "input_tokens")


def broker_settings(launch: Launch, own: Json) -> Json:
    settings = _hook_settings(launch)
    if url := mcp_url(launch):
        # Under a name of its own, or it is merged with the user's entry for `covey mcp`.
        settings[f"mcp_servers.{SERVER}_worker"] = {
            "url": url,
            "bearer_token_env_var": "COVEY_TOKEN",
            "default_tools_approval_mode": "approve",
        }
        # A server that takes longer is left out of the turn, and the broker's loads on first use.
        settings[_GRACE] = own.get(_GRACE, 10_000)
    return settings


def _hook_settings(launch: Launch) -> Json:
    if (command := hook_command(launch)) is None:
        return {}
    report = {"type": "command", "command": command, "timeout": _REPORT_SECONDS, "async": False}
    hooks = dict.fromkeys(("UserPromptSubmit", "PostToolUse", "Stop"), report)
    if not launch.task.headless:
        hooks["Interrupt"] = report | {"timeout": _INTERRUPT_SECONDS}
        hooks["PermissionRequest"] = report | {
            "command": f"{command} ask",
            "timeout": WAITING_SECONDS,
        }
    settings: Json = {f"hooks.{event}": [{"hooks": [hook]}] for event, hook in hooks.items()}
    return settings | {"hooks.state": dict(_trust(*each) for each in hooks.items())}


def _trust(event: str, hook: Json) -> tuple[str, Json]:
    """For this hook alone. Its flag for that would waive the review of a repository's hooks too."""
    name = re.sub(r"(?<=.)(?=[A-Z])", "_", event).lower()
    identity = {"event_name": name, "hooks": [hook]}
    canonical = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    mark = hashlib.sha256(canonical.encode()).hexdigest()
    return f"/<session-flags>/config.toml:{name}:0:0", {"trusted_hash": f"sha256:{mark}"}


def _is_patch(payload: Json) -> bool:
    return payload.get("tool_name") == "apply_patch"
