"""Cursor's terminal agent."""

from collections.abc import Iterator, Mapping

from covey.agents.dialects.claude import messages
from covey.agents.reading import Json, JsonLines, at, home, subject, tokens
from covey.core.launch import Extras, Launch
from covey.core.task import Task
from covey.core.transcript import Denied, Happening, Spent, UsedTool
from covey.core.usage import Usage


class Cursor(JsonLines):
    def extras(self, launch: Launch) -> Extras:
        args = ["--trust"] if launch.pre_trust and launch.task.headless else []
        if launch.unattended:
            args += ["--force"]  # It has no flag for less, so its own sandbox is the bound.
        if launch.sandboxed or launch.unattended:
            args += ["--sandbox", "disabled" if launch.sandboxed else "enabled"]
        return Extras(args=tuple(args))

    def conversation(self, task: Task, env: Mapping[str, str]) -> str | None:
        homes = (
            home(env, "CURSOR_CONFIG_DIR", ".cursor"),
            home(env, "XDG_CONFIG_HOME", ".config") / "cursor",
        )
        found = any(any(each.glob(f"chats/*/{task.conversation.id}")) for each in homes)
        return task.conversation.id if found else None

    def events(self, event: Json) -> Iterator[Happening]:
        match event:
            case {"type": "tool_call", "tool_call": dict(calls)}:
                for key, call in calls.items():
                    tool, detail = key.removesuffix("ToolCall"), subject(at(call, "args"))
                    if tool != key and event.get("subtype") == "started":
                        yield UsedTool(tool, detail)
                    elif any(at(call, "result", way) for way in ("rejected", "permissionDenied")):
                        yield Denied(tool, detail)
            case {"type": "result", "usage": counts}:
                taken = tokens(counts, "inputTokens", "cacheReadTokens", "cacheWriteTokens")
                yield Spent(Usage(taken, tokens(counts, "outputTokens")))
        yield from messages(event)
