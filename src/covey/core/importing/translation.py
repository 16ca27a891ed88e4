"""Which tool a file is from, and those of its settings that Covey accepts."""

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import groupby
from typing import Literal, NamedTuple

from covey.core.config.reading import Layer, Raw, combine, merge
from covey.core.errors import UsageError
from covey.core.importing import git_paw, graith, pulse
from covey.core.importing.ledger import Carried, Ledger, Left, Surroundings

Tool = Literal["git-paw", "Pulse", "graith"]

_TOOLS: dict[Tool, tuple[frozenset[str], Callable[[Ledger], None]]] = {
    "git-paw": (git_paw.MARKS, git_paw.translate),
    "Pulse": (pulse.MARKS, pulse.translate),
    "graith": (graith.MARKS, graith.translate),
}
TOOLS = tuple(_TOOLS)
FOLDERS: dict[str, Tool] = {
    **dict.fromkeys((".git-paw", "git-paw"), "git-paw"),
    **dict.fromkeys((".pulse", ".dia"), "Pulse"),
    "graith": "graith",
}


class Translation(NamedTuple):
    carried: list[Carried]
    left: list[Left]
    notes: list[str]


def tool_of(file: Layer) -> Tool:
    """By its content."""
    scores = {tool: len(marks & file.values.keys()) for tool, (marks, _) in _TOOLS.items()}
    if isinstance(agents := file.values.get("agents"), dict):
        for agent in agents.values():
            scores["graith" if isinstance(agent, dict) else "Pulse"] += 1
    if isinstance(prefix := file.values.get("branch_prefix"), str):
        scores["graith" if "{username}" in prefix else "git-paw"] += 1
    best = [tool for tool, score in scores.items() if score == max(scores.values())]
    if best[1:]:
        raise UsageError(
            f"Covey cannot tell which tool {file.origin} is for",
            f"say so with --from {'|'.join(tool.lower() for tool in best)}",
        )
    return best[0]


def translate(tool: Tool, values: Raw, around: Surroundings, below: Sequence[Layer]) -> Translation:
    """All that is carried is valid over the layers `below`."""
    ledger = Ledger(values, around)
    _TOOLS[tool][1](ledger)
    ledger.close(tool)
    accepted: list[Carried] = []
    refused = _accept(ledger.carried, 0, accepted, below)
    left = [
        Left(source, f"Covey would refuse it: {why}")
        for each, why in refused
        for source in each.sources
    ]
    carried = [each for each in ledger.carried if each in accepted] if refused else accepted
    return Translation(carried, list(dict.fromkeys(left + ledger.left)), ledger.notes)


def nested(settings: Sequence[Carried]) -> Raw:
    tables = (
        reduce(lambda inner, key: {key: inner}, reversed(each.target), each.value)
        for each in settings
    )
    return reduce(merge, tables, {})


def _accept(
    group: list[Carried], depth: int, accepted: list[Carried], below: Sequence[Layer]
) -> list[tuple[Carried, str]]:
    """Table by table, since some keys are valid only together. Returns those that are not."""
    try:
        combine([*below, Layer("", nested(accepted + group))])
    except UsageError as error:
        if not group[1:]:
            return [(each, error.cause.removeprefix(": ")) for each in group]
    else:
        accepted += group
        return []
    ordered = sorted(group, key=lambda each: each.target)
    parts = [list(part) for _, part in groupby(ordered, lambda each: each.target[: depth + 1])]
    if depth > max(len(each.target) for each in group):
        parts = [[each] for each in group]
    # A second time, for one that came before the key that it needs.
    waiting = [each for part in parts for each, _ in _accept(part, depth + 1, accepted, below)]
    return [refusal for each in waiting for refusal in _accept([each], 0, accepted, below)]
