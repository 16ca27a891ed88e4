"""Gemini CLI."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from covey.agents.failures import failure
from covey.agents.hooks.gemini import broker_files
from covey.agents.reading import (
    Json,
    JsonLines,
    at,
    decoded,
    home,
    items,
    named,
    newest_first,
    records,
    subject,
    text,
    tokens,
)
from covey.core.errors import CoveyError
from covey.core.launch import Extras, Launch, as_toml
from covey.core.task import Task
from covey.core.transcript import Denied, Happening, Outcome, Said, Spent, UsedTool
from covey.core.usage import Usage

_TRUST = "GEMINI_CLI_TRUSTED_FOLDERS_PATH"
_REFUSED = ("tool_not_registered", "policy_violation")
_EXHAUSTED = "To increase your limits"
"""It adds this to a 429, whose status it leaves out."""


class Gemini(JsonLines):
    # After an HTTP error it exits with that status.
    statuses: Mapping[int, Outcome] = {
        41: Outcome("logged-out"),
        55: Outcome("failed", "it does not trust this folder; run `covey trust`"),
        401 % 256: Outcome("logged-out"),
        429 % 256: Outcome("limited", "429"),
    }

    def extras(self, launch: Launch) -> Extras:
        args, files, opening = [], {}, None
        env = {"GEMINI_CLI_TRUST_WORKSPACE": "true"} if launch.pre_trust else {}
        if launch.instructions and launch.agent.prompt_injection == "dialect":
            # It reads this file in each folder of its workspace.
            files["context/GEMINI.md"] = launch.instructions
            folder = _context_folder(launch)
            args += [f"--include-directories={folder}"]
            if (trust := _settled_trust(launch)) is not None:
                files["trust.json"] = json.dumps(trust | {str(folder): "TRUST_FOLDER"})
                env[_TRUST] = f"{launch.scratch}/trust.json"
        if launch.unattended:
            files["policy.toml"] = _policy(launch)
            paths = [*_own_policies(launch.env), f"{launch.scratch}/policy.toml"]
            args += [f"--policy={path}" for path in paths]
        if launch.opening == "fork":
            files[_fork_file(launch.task)] = _source(launch)
            opening = ("--session-file", f"{launch.scratch}/{_fork_file(launch.task)}")
        env |= {"GEMINI_SANDBOX": "false"} if launch.sandboxed else {}
        return Extras(
            args=tuple(args),
            opening_args=opening,
            env=env,
            files=broker_files(launch),
            scratch_files=files,
            # It would send a prompt from its arguments before it has loaded the history.
            pasted=launch.opening != "new",
        )

    def conversation(self, task: Task, env: Mapping[str, str]) -> str | None:
        """It resumes only what began in the same folder. A fork names itself."""
        for file in newest_first(_chats(task, env), task.created):
            first, second, *_ = [*islice(records(file), 2), None, None]
            found = named(text(first, "sessionId")).conversation
            ours = found == task.conversation.id or _fork_file(task) in text(second, "content")
            if ours and any(map(_is_message, records(file))):
                return found or None
        return None

    def events(self, event: Json) -> Iterator[Happening]:
        match event:
            case {"type": "init"}:
                yield named(text(event, "session_id"), text(event, "model"))
            case {"type": "message", "role": "assistant"}:
                yield Said(text(event, "content"), partial=bool(event.get("delta")))
            case {"type": "tool_use"}:
                yield UsedTool(text(event, "tool_name"), subject(event.get("parameters")))
            case {"type": "tool_result"} if at(event, "error", "type") in _REFUSED:
                yield Denied(text(event, "tool_id").partition("__")[0], "")
            case {"type": "error"}:
                yield Said(text(event, "message"))
            case {"type": "result"}:
                stats, message = event.get("stats"), text(event, "error", "message")
                taken = tokens(stats, "input_tokens")
                # Only the total counts its thoughts.
                given = max(tokens(stats, "total_tokens") - taken, tokens(stats, "output_tokens"))
                yield Spent(Usage(taken, given))
                if event.get("status") == "success":
                    yield Outcome("done")
                else:
                    yield failure(message, 429 if _EXHAUSTED in message else None)


def _context_folder(launch: Launch) -> Path:
    """Apart from the other files, which its searches would find."""
    folder = Path(launch.scratch, "context")
    if folder.is_symlink():  # A sandboxed worker could have aimed it anywhere.
        folder.unlink()
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _policy(launch: Launch) -> str:
    """At the lowest priority, so that the user's own rules win."""
    rule = {
        "toolName": "run_shell_command",
        "commandPrefix": launch.commands,
        "decision": "allow",
        "priority": 0,
    }
    return f"rule = {as_toml([rule])}\n"


def _own_policies(env: Mapping[str, str]) -> list[object]:
    """--policy replaces them."""
    return items(_read(_home(env) / "settings.json"), "policyPaths") or [_home(env) / "policies"]


def _settled_trust(launch: Launch) -> Json | None:
    """The user's list of folders, unless it is about to ask and save the answer there."""
    rules = _read(Path(launch.env.get(_TRUST) or _home(launch.env) / "trustedFolders.json"))
    roots = (Path(k).parent if v == "TRUST_PARENT" else Path(k) for k, v in rules.items())
    settled = launch.pre_trust or launch.env.get("GEMINI_CLI_TRUST_WORKSPACE") == "true"
    return rules if settled or any(map(Path(launch.worktree).is_relative_to, roots)) else None


def _read(file: Path) -> Json:
    """JSON with comments."""
    with suppress(OSError, ValueError):
        source = file.read_text(encoding="utf-8")
        return decoded(re.sub(r'("(?:\\.|[^"\\])*")|//.*|/\*[\s\S]*?\*/', r"\1", source)) or {}
    return {}


def _home(env: Mapping[str, str]) -> Path:
    return home(env, "GEMINI_CLI_HOME", "") / ".gemini"


def _chats(task: Task, env: Mapping[str, str]) -> Iterator[Path]:
    for root in _home(env).glob("tmp/*/.project_root"):
        with suppress(OSError, ValueError):
            if root.read_text(encoding="utf-8").rstrip("\n").lower() == str(task.worktree).lower():
                yield from root.parent.glob("chats/session-*.jsonl")


def _is_message(record: Json) -> bool:
    said = "".join(text(part, "text") for part in items(record, "content"))
    return record.get("type") == "user" and not said.startswith("<session_context>")


def _fork_file(task: Task) -> str:
    """The fork's own file begins by naming this one."""
    return f"fork-{task.id}.jsonl"


def _source(launch: Launch) -> str:
    source = str(launch.task.conversation.source)
    for file in newest_first(_home(launch.env).glob(f"tmp/*/chats/session-*-{source[:8]}.jsonl")):
        if any(map(_is_message, records(file))):
            return file.read_text(encoding="utf-8", errors="replace")
    raise CoveyError(
        f"Gemini no longer has the conversation from which {launch.task.name} was forked",
        f"go on without it in a new task: `covey fork {launch.task.name} NEW`",
    )
