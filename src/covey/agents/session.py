"""Telling which agent a command was run from."""

from collections.abc import Mapping

from covey.agents.catalog import DIALECTS

_ALSO_ELSEWHERE = {"AI_AGENT", "CLAUDE_CODE_SSE_PORT"}
"""Set by other agents too, or in an editor's terminal."""


def runs_inside(agent: str, env: Mapping[str, str]) -> bool:
    return any(name in env for name in set(DIALECTS.get(agent, "").split()) - _ALSO_ELSEWHERE)
