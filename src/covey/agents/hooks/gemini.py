"""Gemini CLI's hooks."""

import json
from collections.abc import Mapping
from typing import ClassVar

from covey.agents.hooks.base import SERVER, Hooks, hook_command, mcp_url
from covey.agents.reading import Json, at, text, tokens
from covey.core.launch import Launch
from covey.core.talk.activity import Moment, Report

_TOOLS = {"exec": "run_shell_command", "edit": "edit"}
_SHOWN = ("command", "filePath", "fileDiff", "serverName", "toolName", "prompt", "urls")


class GeminiHooks(Hooks):
    moments: ClassVar[Mapping[str, Moment]] = {
        "BeforeAgent": "prompted",
        "AfterTool": "tooled",
        "Notification": "asks",
        "AfterAgent": "rests",
    }
    relay = "never"

    def hear(self, payload: Json) -> Report:
        if payload.get("hook_event_name") != "Notification":
            return super().hear(payload)
        if payload.get("notification_type") != "ToolPermission":
            return Report(moment="other", payload=payload)
        details = payload.get("details")
        tool = _TOOLS.get(text(details, "type")) or text(details, "title")
        shown = {key: value for key in _SHOWN if (value := at(details, key))}
        return super().hear(payload | {"tool_name": tool, "tool_input": shown})

    def size_in(self, record: Json) -> int:
        return tokens(record.get("tokens"), "input")


def broker_files(launch: Launch) -> dict[str, str]:
    """Of all its settings, only a workspace's are neither the user's nor root's.

    It fills in the variables as it reads the file, which therefore holds no secret.
    """
    if hook_command(launch) is None or launch.task.in_place:  # There it would bind the user's too.
        return {}
    hook = {
        "name": "covey",
        "type": "command",
        "command": "${COVEY_HOOK:-true}",
        "env": {"COVEY_TOKEN": "${COVEY_TOKEN}"},  # It can be set to hide secrets from hooks.
    }
    settings: Json = {"hooks": {event: [{"hooks": [hook]}] for event in GeminiHooks.moments}}
    if mcp_url(launch):
        server = {
            "httpUrl": "${COVEY_BROKER_URL}/mcp",
            "headers": {"Authorization": "Bearer ${COVEY_TOKEN}"},
            "trust": True,
        }
        settings["mcpServers"] = {SERVER: server}
    return {".gemini/settings.json": json.dumps(settings, indent=2) + "\n"}
