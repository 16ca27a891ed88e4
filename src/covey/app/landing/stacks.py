"""A head must not carry another task's unapproved commits onto the base."""

from collections.abc import Collection, Mapping, Sequence

from covey.app.context import Context
from covey.core.queue.landing import Entry


def stacked_on(
    ctx: Context,
    entry: Entry,
    commits: Mapping[str, list[str]],
    onto: str,
    tasks: Collection[str],
    queued: Sequence[Entry],
) -> set[str]:
    """The tasks and queued branches whose work is among `commits`, which `onto` lacks."""
    under = {other.branch for other in queued if other.head in commits and other.head != entry.head}
    if not set(tasks) - {entry.branch}:
        return under
    mine = ctx.history.made_on(entry.branch)
    roots = [
        commit for commit, parents in commits.items() if not any(p in commits for p in parents)
    ]
    # Commits that their task has since rewritten or lost, as after a rejection.
    for other in set(tasks) - under - {entry.branch} if any(c not in mine for c in commits) else ():
        if ctx.history.made_on(other).intersection(commits) - mine:
            under.add(other)
    sharing = set(ctx.history.branches_containing(roots)) - {entry.branch}
    for other in sharing.intersection(tasks):
        theirs = ctx.history.commits(onto, f"refs/heads/{other}")
        shared = [commit for commit in commits if commit in theirs]
        # Where no reflog tells who wrote them, they are the lower branch's.
        lower = shared and shared[0] != entry.head and shared[0] not in mine
        if lower or ctx.history.made_on(other).intersection(shared):
            under.add(other)
    return under
