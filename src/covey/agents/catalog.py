"""The agents that need no configuration, and the dialects that any agent can name."""

import tomllib
from importlib import import_module
from pathlib import Path

from covey.agents.dialect import Dialect
from covey.core.config.agent import Agent
from covey.core.config.reading import Layer
from covey.core.errors import UsageError

DIALECTS = {
    "plain": "",
    "agy": "ANTIGRAVITY_AGENT ANTIGRAVITY_CONVERSATION_ID",
    "aider": "",
    "claude": """AI_AGENT CLAUDECODE CLAUDE_EFFORT CLAUDE_PID CLAUDE_CODE_CHILD_NOTES_DIR
        CLAUDE_CODE_CHILD_SESSION CLAUDE_CODE_ENTRYPOINT CLAUDE_CODE_EXECPATH
        CLAUDE_CODE_MESSAGING_SOCKET CLAUDE_CODE_MESSAGING_TOKEN CLAUDE_CODE_PERSONS_COREDUMP_FILTER
        CLAUDE_CODE_SESSION_ATTENDED CLAUDE_CODE_SESSION_ID CLAUDE_CODE_SSE_PORT
        CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS""",
    "codex": """CODEX_CI CODEX_SANDBOX CODEX_SANDBOX_NETWORK_DISABLED CODEX_SESSION_ID
        CODEX_THREAD_ID CODEX_TOOL_CALL_ID CODEX_VERSION""",
    "copilot": "COPILOT_CLI COPILOT_AGENT_SESSION_ID",
    "cursor": "CURSOR_AGENT CURSOR_SANDBOX",
    "gemini": "GEMINI_CLI GEMINI_CLI_IN_SHELL GEMINI_CLI_NO_RELAUNCH",
    "opencode": "OPENCODE OPENCODE_PID",
    "qwen": "QWEN_CODE QWEN_CODE_NO_RELAUNCH",
}
"""Each with the variables by which its CLI tells its children that they run inside it."""

MARKERS = frozenset(" ".join(DIALECTS.values()).split())


def builtin() -> Layer:
    files = sorted(Path(__file__).with_name("builtin").glob("*.toml"))
    agents = {file.stem: tomllib.loads(file.read_text(encoding="utf-8")) for file in files}
    return Layer("Covey's built-in agents", {"agents": agents})


def dialect_of(agent: Agent) -> Dialect:
    name = agent.dialect
    if name not in DIALECTS:
        raise UsageError(f"there is no dialect {name}", f"use {', '.join(DIALECTS)}")
    if name == "plain":
        return Dialect()
    dialect: Dialect = getattr(import_module(f"covey.agents.dialects.{name}"), name.title())()
    return dialect
