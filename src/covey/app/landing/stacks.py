"""A head must not carry another task's unapproved commits onto the base."""

from covey.app.context import Context
from covey.core.landing import Entry


def foreign_work(ctx: Context, entry: Entry, onto: str) -> str | None:
    """The task whose commits `entry` would bring along, beyond those in `onto`."""
    mine = ctx.history.commits(onto, entry.head)
    roots = [commit for commit, parents in mine.items() if not any(p in mine for p in parents)]
    sharing = set(ctx.history.branches_containing(roots)) - {entry.branch}
    for other in (task.name for task in ctx.store.tasks() if task.name in sharing):
        theirs = ctx.history.commits(onto, f"refs/heads/{other}")
        shared = [commit for commit in mine if commit in theirs]
        if ctx.history.made_on(other).intersection(shared):
            return other
        # Where no reflog tells who wrote them, they are the lower branch's.
        if (
            shared
            and shared[0] != entry.head
            and shared[0] not in ctx.history.made_on(entry.branch)
        ):
            return other
    return None
