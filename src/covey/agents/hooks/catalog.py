"""The hooks of each dialect."""

from covey.agents.hooks.base import Hooks
from covey.agents.hooks.claude import ClaudeHooks
from covey.agents.hooks.codex import CodexHooks
from covey.agents.hooks.gemini import GeminiHooks
from covey.agents.hooks.opencode import OpencodeHooks

_BY_DIALECT = {
    "claude": ClaudeHooks,
    "codex": CodexHooks,
    "gemini": GeminiHooks,
    "opencode": OpencodeHooks,
}


def hooks_of(dialect: str) -> Hooks:
    return _BY_DIALECT.get(dialect, Hooks)()
