"""Google's Antigravity CLI."""

from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path

from covey.agents.failures import failure
from covey.agents.reading import (
    Json,
    JsonLines,
    at,
    mark,
    named,
    newest_first,
    records,
    subject,
    text,
    tokens,
)
from covey.core.launch import Extras, Launch
from covey.core.task import Task
from covey.core.transcript import Denied, Happening, Outcome, Said, Spent, UsedTool
from covey.core.usage import Usage


class Agy(JsonLines):
    def extras(self, launch: Launch) -> Extras:
        if launch.opening == "resume" or launch.prompt is None:
            return Extras()
        return Extras(prompt=f"{launch.prompt}\n\n{mark(launch.task)}")

    def conversation(self, task: Task, env: Mapping[str, str]) -> str | None:
        brain = Path(env.get("HOME", ""), ".gemini/antigravity-cli/brain")
        if (brain / task.conversation.id).is_dir():
            return task.conversation.id
        transcripts = brain.glob("*/.system_generated/logs/transcript*.jsonl")
        for file in newest_first(transcripts, task.created):
            if any(mark(task) in text(step, "content") for step in islice(records(file), 1)):
                return named(file.parents[2].name).conversation or None
        return None

    def events(self, event: Json) -> Iterator[Happening]:
        match event:
            case {"event": "init"}:
                yield named(text(event, "conversation_id"), text(event, "init", "model"))
            case {"event": "step_update", "step_update": step}:
                yield from _step(step)
            case {"event": "result", "result": {"status": "SUCCESS"}}:
                yield Outcome("done")
            case {"event": "result", "result": result}:
                error = text(result, "error") or text(result, "error", "message")
                yield failure(error or text(result, "status"))


def _step(step: object) -> Iterator[Happening]:
    if words := text(step, "text_delta"):
        yield Said(words, partial=True)
    if at(step, "state") == "ACTIVE":
        return
    if tool := text(step, "tool_name"):
        detail = subject(at(step, "tool_info", "parameters"))
        refused = "permission" in text(step, "tool_info", "error", "message").lower()
        yield Denied(tool, detail) if refused else UsedTool(tool, detail)
    if counts := at(step, "usage"):
        taken = tokens(counts, "input_tokens", "cache_read_tokens")
        yield Spent(Usage(taken, tokens(counts, "output_tokens")))
