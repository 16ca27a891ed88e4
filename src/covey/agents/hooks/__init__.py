"""For each CLI: how a launch is connected to the broker, and what its hook calls mean."""

from covey.agents.hooks.base import Hooks
from covey.agents.hooks.claude import ClaudeHooks
from covey.agents.hooks.codex import CodexHooks
from covey.agents.hooks.gemini import GeminiHooks
from covey.agents.hooks.opencode import OpencodeHooks

__all__ = ["Hooks", "hooks_of"]

_BY_DIALECT = {
    "claude": ClaudeHooks,
    "codex": CodexHooks,
    "gemini": GeminiHooks,
    "opencode": OpencodeHooks,
}


def hooks_of(dialect: str) -> Hooks:
    return _BY_DIALECT.get(dialect, Hooks)()
