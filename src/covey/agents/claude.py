"""Claude Code."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec

from covey.agents.dialect import Dialect
from covey.core.config.values import Args
from covey.core.launch import Extras, Launch
from covey.core.task import Task
from covey.core.transcript import Denied, Happening, Named, Outcome, Said, UsedTool

_GIT = ("add", "commit", "diff", "log", "mv", "restore", "rm", "show", "status")


class _Block(msgspec.Struct):
    type: str = ""
    text: str = ""
    name: str = ""
    input: dict[str, Any] = {}


class _Message(msgspec.Struct):
    content: list[_Block] | str = ""


class _Denial(msgspec.Struct):
    tool_name: str = ""
    tool_input: dict[str, Any] = {}


class _Line(msgspec.Struct):
    type: str = ""
    subtype: str = ""
    session_id: str = ""
    message: _Message | str = ""
    is_error: bool = False
    result: str | None = None
    errors: list[str] = []
    api_error_status: int | None = None
    permission_denials: list[_Denial] = []


class Claude(Dialect):
    markers = frozenset(
        {"CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SSE_PORT", "CLAUDE_CODE_SESSION_ID"}
    )

    def extras(self, launch: Launch) -> Extras:
        # As a setting, since --add-dir opens a dialog for a folder that it does not trust yet.
        permissions: dict[str, Any] = {"additionalDirectories": launch.folders}
        mode: Args = ()
        if launch.task.headless and launch.permissions in (None, "auto"):
            permissions["allow"] = _allowed(launch.gate_commands)
            mode = () if launch.permissions else launch.agent.permission_args.get("auto", ())
        return Extras(args=(*mode, "--settings", json.dumps({"permissions": permissions})))

    def conversation(self, task: Task, env: Mapping[str, str]) -> str | None:
        """It keeps no transcript of a session that never got a message."""
        home = Path(env.get("CLAUDE_CONFIG_DIR") or Path(env.get("HOME", ""), ".claude"))
        found = any(home.glob(f"projects/*/{task.conversation.id}.jsonl"))
        return task.conversation.id if found else None

    def read(self, line: str) -> Iterator[Happening]:
        try:
            event = msgspec.json.decode(line, type=_Line)
        except msgspec.DecodeError:
            yield Said(line)
            return
        if event.subtype == "init":
            yield Named(event.session_id)
        elif event.type == "assistant" and isinstance(event.message, _Message):
            for block in event.message.content:
                if isinstance(block, _Block) and block.type == "text":
                    yield Said(block.text)
                elif isinstance(block, _Block) and block.type == "tool_use":
                    yield UsedTool(block.name, _subject(block.input))
        elif event.type == "result":
            for denial in event.permission_denials:
                yield Denied(denial.tool_name, _subject(denial.tool_input))
            yield _outcome(event)


def _allowed(gates: Args) -> list[str]:
    """Claude Code judges each part of a compound command by itself."""
    parts = (part.strip() for gate in gates for part in re.split(r"&&|\|\|?|;", gate))
    commands = [*(f"git {verb}" for verb in _GIT), *filter(None, parts)]
    return [rule for command in commands for rule in (f"Bash({command})", f"Bash({command} *)")]


def _subject(arguments: Mapping[str, Any]) -> str:
    keys = ("command", "file_path", "pattern", "url", "description")
    return next((str(arguments[key]) for key in keys if key in arguments), "")


def _outcome(result: _Line) -> Outcome:
    """Its `subtype` is "success" after an API error too."""
    if not result.is_error:
        return Outcome("done")
    detail = result.result or "; ".join(result.errors) or result.subtype
    if result.api_error_status == 401 or "Not logged in" in detail:
        return Outcome("logged-out", detail)
    return Outcome("limited" if result.api_error_status == 429 else "failed", detail)
