"""The order in which branches that arrive together are tried."""

from collections.abc import Collection, Mapping, Sequence


def in_order(
    branches: Sequence[str], needs: Mapping[str, Collection[str]], clashes: Mapping[str, int]
) -> list[str]:
    """Dependencies first; then those that conflict with the fewest others, so that most land."""
    ordered: dict[str, None] = {}

    def place(branch: str, path: tuple[str, ...]) -> None:
        if branch in branches and branch not in ordered and branch not in path:
            for need in needs.get(branch, ()):
                place(need, (*path, branch))
            ordered[branch] = None

    for branch in sorted(branches, key=lambda branch: clashes.get(branch, 0)):
        place(branch, ())
    return list(ordered)
