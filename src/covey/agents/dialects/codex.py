"""OpenAI's Codex CLI."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from covey.agents.failures import failure
from covey.agents.hooks.codex import broker_settings
from covey.agents.reading import (
    Json,
    JsonLines,
    at,
    home,
    items,
    mark,
    named,
    newest_first,
    records,
    text,
    tokens,
)
from covey.core.config.reading import merge
from covey.core.launch import Extras, Launch, as_toml
from covey.core.task import Task
from covey.core.transcript import Denied, Happening, Outcome, Said, Spent, UsedTool
from covey.core.usage import Usage

_WAIT = "This conversation has moved to another worktree. Do nothing until my next message."


class Codex(JsonLines):
    def extras(self, launch: Launch) -> Extras:
        settings = (("-c", f"{key}={as_toml(value)}") for key, value in _settings(launch).items())
        args = ("-C", launch.worktree, *(arg for pair in settings for arg in pair))
        prompt, instructions = None, _instructions(launch)
        if launch.opening == "fork" and instructions:
            # A fork keeps its source's developer instructions, which name the source's worktree.
            prompt = f"{launch.prompt or _WAIT}\n\n{instructions}"
        return Extras(
            # Its daemon would run each pane's commands with the first pane's environment.
            args=args if launch.task.headless else ("--no-daemon", *args),
            last_args=("-",) if launch.task.headless else (),
            prompt=prompt,
            instructed=instructions is not None,
        )

    def conversation(self, task: Task, env: Mapping[str, str]) -> str | None:
        """The latest, since `/new` begins another."""
        for file in newest_first(_rollouts("", env), task.created):
            meta = at(next(records(file), None), "payload")
            found = named(text(meta, "id")).conversation
            if task.conversation.id in file.name:
                return task.conversation.id
            if found and not task.headless and _belongs(task, meta, file):
                return found
        return None

    def spent(self, conversation: str, env: Mapping[str, str]) -> Usage | None:
        totals = [
            total
            for file in _rollouts(conversation, env)
            for record in records(file, "total_token_usage")
            if (total := at(record, "payload", "info", "total_token_usage"))
        ]
        return _usage(totals[-1]) if totals else None

    def events(self, event: Json) -> Iterator[Happening]:
        match event:
            case {"type": "thread.started"}:
                yield named(text(event, "thread_id"))
            case {"type": "item.started", "item": item}:
                yield from _used(item)
            case {"type": "item.completed", "item": {"type": "agent_message"} as item}:
                yield Said(text(item, "text"))
            case {"type": "item.completed", "item": item} if _was_refused(item):
                yield from (Denied(each.tool, each.detail) for each in _used(item))
            case {"type": "error"}:  # It may yet retry.
                yield Said(text(event, "message"))
            case {"type": "turn.completed"}:
                yield Spent(_usage(event.get("usage")), running_total=True)
                yield Outcome("done")
            case {"type": "turn.failed"}:
                message = text(event, "error", "message")
                no_key = message.startswith("Missing environment variable")
                yield Outcome("logged-out", message) if no_key else failure(message)


def _settings(launch: Launch) -> Json:
    """Each replaces the user's own, so those that add to it repeat it."""
    own = _own_settings(launch)
    notes = [text(own, "developer_instructions"), _instructions(launch), mark(launch.task)]
    settings: Json = {"developer_instructions": "\n\n".join(filter(None, notes))}
    roots = list(launch.folders)
    if launch.level == "auto":
        roots += [f for each in (launch.worktree, *launch.folders) for f in _git_folders(each)]
    if roots:
        own_roots = items(own, "sandbox_workspace_write", "writable_roots")
        settings["sandbox_workspace_write.writable_roots"] = [*own_roots, *roots]
    if launch.sandboxed and launch.level != "manual":  # Its sandbox is what makes it ask.
        settings["sandbox_mode"] = "danger-full-access"
    if launch.task.headless:
        settings["approval_policy"] = "never"
    if launch.pre_trust:
        settings["projects"] = {launch.worktree: {"trust_level": "trusted"}}
    return settings | broker_settings(launch, own)


def _instructions(launch: Launch) -> str | None:
    native = launch.agent.prompt_injection in ("developer_instructions", "dialect")
    return launch.instructions if native else None


def _own_settings(launch: Launch) -> Json:
    settings: Json = {}
    for name in ("config.toml", f"{launch.task.options.get('profile')}.config.toml"):
        with suppress(OSError, ValueError):  # Codex will say what is wrong with it.
            file = _home(launch.env) / name
            settings = merge(settings, tomllib.loads(file.read_text(encoding="utf-8")))
    return settings


def _git_folders(worktree: str) -> list[str]:
    """The least in which a commit writes. Git's config and hooks lie outside them."""
    pointer = Path(worktree, ".git")
    if not pointer.is_file():
        return [str(pointer)]
    own = (pointer.parent / pointer.read_text().removeprefix("gitdir: ").rstrip("\n")).resolve()
    shared = (own.parent.parent / name for name in ("objects", "refs", "logs", "reftable", "lfs"))
    return [str(own), *(str(folder) for folder in shared if folder.is_dir())]


def _home(env: Mapping[str, str]) -> Path:
    return home(env, "CODEX_HOME", ".codex")


def _rollouts(conversation: str, env: Mapping[str, str]) -> Iterator[Path]:
    return _home(env).glob(f"sessions/*/*/*/rollout-*{conversation}.jsonl*")


def _belongs(task: Task, meta: object, file: Path) -> bool:
    """A subagent's `source` is a table."""
    if at(meta, "cwd") != task.worktree or not text(meta, "source"):
        return False
    if task.conversation.source and at(meta, "forked_from_id") == task.conversation.source:
        return True
    return any(
        mark(task) in text(block, "text")
        for record in islice(records(file), 40)
        if at(record, "payload", "role") == "developer"
        for block in items(record, "payload", "content")
    )


def _usage(counts: object) -> Usage:
    return Usage(tokens(counts, "input_tokens"), tokens(counts, "output_tokens"))


def _used(item: object) -> Iterator[UsedTool]:
    match at(item, "type"):
        case "command_execution":
            command = text(item, "command")
            yield UsedTool("shell", re.sub(r"(?s)\A\S+sh -l?c (['\"]?)(.*)\1\Z", r"\2", command))
        case "file_change":
            yield UsedTool("edit", ", ".join(text(each, "path") for each in items(item, "changes")))
        case "mcp_tool_call":
            yield UsedTool(f"{text(item, 'server')}.{text(item, 'tool')}", "")
        case "web_search":
            yield UsedTool("web search", text(item, "query"))


def _was_refused(item: object) -> bool:
    blocked = "Read-only file system|Operation not permitted"
    return at(item, "status") == "declined" or (
        at(item, "status") == "failed" and bool(re.search(blocked, text(item, "aggregated_output")))
    )
