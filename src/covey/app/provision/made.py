"""Telling what a command of the user's made from the work in a worktree."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from covey.app.provision.site import Site, warn
from covey.core.checkouts.provision import covers
from covey.core.text import listed, printable

_FEW_FILES = 20


@contextmanager
def watching(site: Site, title: str) -> Iterator[list[str]]:
    """Claims what appears meanwhile, and hides it from git. Fills the list on leaving."""
    ctx = site.ctx
    made: list[str] = []
    if site.is_gate:
        yield made
        return
    before = ctx.work.edits(site.path)
    try:
        yield made
    finally:
        if ctx.worktrees.is_sound(site.path):
            after, known = ctx.work.edits(site.path), {*before.changed, *before.ignored}
            new = [name for name in after.changed if name not in known]
            untracked = ctx.worktrees.untracked(site.path) if new else []
            loose = [
                each
                for name in new
                if covers(untracked, name)
                for each in _narrowed(site.path, name)
                if each not in known
            ]
            site.exclude(loose)
            ignored = [name for name in after.ignored if name not in known]
            made += [name for name in (*loose, *ignored) if printable(name) == name]
            site.claim(made)
            if loose:
                warn(ctx, f"{title} made {listed(loose)}; added to .git/info/exclude")
            if altered := [name for name in new if not covers(untracked, name)]:
                warn(ctx, f"{title} changed {listed(altered)}, which will count as the task's work")


def _narrowed(root: Path, name: str) -> list[str]:
    """For a new docs/api.html that file, or else nothing else under docs/ could be committed."""
    if not name.endswith("/") or (root / name / ".git").exists():
        return [name]
    files = (each for each in (root / name).rglob("*") if each.is_symlink() or not each.is_dir())
    some = list(islice(files, _FEW_FILES + 1))
    return [name] if len(some) > _FEW_FILES else sorted(str(f.relative_to(root)) for f in some)
