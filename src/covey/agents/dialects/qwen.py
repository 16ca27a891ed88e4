"""Qwen Code."""

from collections.abc import Iterator, Mapping

from covey.agents.dialects.claude import messages
from covey.agents.failures import failure
from covey.agents.reading import Json, JsonLines, at, home, text, tokens
from covey.core.launch import Extras, Launch
from covey.core.task import Task
from covey.core.transcript import Happening, Spent
from covey.core.usage import Usage


class Qwen(JsonLines):
    def extras(self, launch: Launch) -> Extras:
        commands = launch.commands if launch.unattended else ()
        return Extras(
            args=tuple(f"--allowed-tools=run_shell_command({command})" for command in commands),
            env={"QWEN_SANDBOX": "false"} if launch.sandboxed else {},
        )

    def conversation(self, task: Task, env: Mapping[str, str]) -> str | None:
        chat = f"projects/*/chats/{task.conversation.id}.jsonl"
        homes = (home(env, variable, ".qwen") for variable in ("QWEN_RUNTIME_DIR", "QWEN_HOME"))
        return task.conversation.id if any(any(each.glob(chat)) for each in homes) else None

    def events(self, event: Json) -> Iterator[Happening]:
        yield from messages(event)
        if counts := at(event, "message", "usage"):
            yield Spent(Usage(tokens(counts, "input_tokens"), tokens(counts, "output_tokens")))
        if text(event, "result").startswith("[API Error"):  # It can call that a success.
            yield failure(text(event, "result"))
