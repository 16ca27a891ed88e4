"""OpenCode has no hooks, so a plugin makes the calls."""

from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from covey.agents.hooks.base import SERVER, Hooks, hook_command, mcp_url
from covey.agents.reading import Json, items
from covey.core.launch import Launch
from covey.core.talk.activity import Moment, Report

_PLUGIN = "covey.js"


class OpencodeHooks(Hooks):
    moments: ClassVar[Mapping[str, Moment]] = {**Hooks.moments, "PermissionSettled": "answered"}

    def going_on(self, report: Report, mail: str) -> None:
        """A plugin hears of a turn's end only when that is over."""


def broker_settings(launch: Launch, own: Json) -> Json:
    """To be merged over `own`."""
    settings: Json = {}
    if hook_command(launch):
        settings["plugin"] = [*items(own, "plugin"), Path(launch.scratch, _PLUGIN).as_uri()]
    if url := mcp_url(launch):
        headers = {"Authorization": "Bearer {env:COVEY_TOKEN}"}
        server = {"type": "remote", "url": url, "headers": headers, "oauth": False}
        settings |= {"mcp": {SERVER: server}, "permission": {f"{SERVER}_*": "allow"}}
    return settings


def plugin_files(launch: Launch) -> dict[str, str]:
    if hook_command(launch) is None:
        return {}
    source = Path(__file__).with_name("opencode.js").read_text(encoding="utf-8")
    return {_PLUGIN: f"const interactive = {str(not launch.task.headless).lower()}\n{source}"}
