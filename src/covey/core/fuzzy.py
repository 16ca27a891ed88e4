"""Finding names by some of their letters."""

from collections.abc import Iterable


def matching(query: str, names: Iterable[str]) -> list[str]:
    """The names that hold the query's letters in order, best first. Equals keep their order."""
    ranks = {name: rank for name in names if (rank := _rank(query, name)) is not None}
    return sorted(ranks, key=ranks.__getitem__)


def _rank(query: str, name: str) -> tuple[int, bool] | None:
    """The fewest letters skipped within a match, and whether it begins in mid-word."""
    if query == name:
        return -1, False
    query, name = query.casefold(), name.casefold()
    if not query:
        return 0, False
    ranks = []
    for start in (index for index, letter in enumerate(name) if letter == query[0]):
        end = start
        for letter in query:
            end = name.find(letter, end) + 1
            if not end:
                break
        else:
            ranks.append((end - start - len(query), name[start - 1 : start].isalnum()))
    return min(ranks, default=None)
