"""GitHub's Copilot CLI."""

from collections.abc import Iterator, Mapping

from covey.agents.failures import failure
from covey.agents.reading import Json, JsonLines, at, home, named, subject, text, tokens
from covey.core.launch import Extras, Launch
from covey.core.task import Task
from covey.core.transcript import Denied, Happening, Outcome, Said, Spent, UsedTool
from covey.core.usage import Usage

_FOLDERS = "COPILOT_CUSTOM_INSTRUCTIONS_DIRS"
_STATUSES = {"authentication": 401, "rate_limit": 429, "quota": 429}


class Copilot(JsonLines):
    def extras(self, launch: Launch) -> Extras:
        commands = launch.commands if launch.unattended else ()
        args = tuple(f"--allow-tool=shell({c}{rest})" for c in commands for rest in ("", ":*"))
        if not launch.instructions or launch.agent.prompt_injection != "dialect":
            return Extras(args=args)
        folders = filter(None, [launch.env.get(_FOLDERS), launch.scratch])
        return Extras(
            args=args,
            env={_FOLDERS: ",".join(folders)},
            scratch_files={"AGENTS.md": launch.instructions},
        )

    def conversation(self, task: Task, env: Mapping[str, str]) -> str | None:
        folder = home(env, "COPILOT_HOME", ".copilot") / "session-state" / task.conversation.id
        return task.conversation.id if (folder / "events.jsonl").is_file() else None

    def events(self, event: Json) -> Iterator[Happening]:
        data = event.get("data")
        match event.get("type"):
            case "assistant.message":
                yield named("", text(data, "model"))
                yield Said(text(data, "content"))
            case "assistant.usage":
                yield Spent(Usage(tokens(data, "inputTokens"), tokens(data, "outputTokens")))
            case "tool.execution_start":
                yield UsedTool(text(data, "toolName"), subject(at(data, "arguments")))
            case "tool.execution_complete" if at(data, "error", "code") == "denied":
                yield Denied(text(data, "toolName") or "a tool", text(data, "error", "message"))
            case "session.error":
                status = at(data, "statusCode") or _STATUSES.get(text(data, "errorType"))
                yield failure(text(data, "message"), status)
            case "result":
                yield named(text(event, "sessionId"))
                if event.get("exitCode") == 0:
                    yield Outcome("done")
