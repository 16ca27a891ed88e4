"""A checkout that is being provisioned: a task's worktree, or a gate's."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from covey.app.context import Context
from covey.core.checkouts.provision import Provision, anchored, inner_path
from covey.core.text import escaped
from covey.store.database import Shelf

GATE = "gate-"
DRAFT = ".covey-draft"
"""What a file or a cache is called until it is whole."""


@dataclass(frozen=True)
class Site:
    ctx: Context
    key: str
    """A task's id, or GATE and the checkout's name."""
    path: Path
    revision: str
    meanwhile: Callable[[], None]

    @staticmethod
    def keys(ctx: Context, prefix: str) -> list[str]:
        return [record.key for record in records(ctx).all(prefix)]

    @property
    def is_gate(self) -> bool:
        return self.key.startswith(GATE)

    @property
    def record(self) -> Provision:
        return records(self.ctx).get(self.key) or Provision(key=self.key)

    def note(self, **changes: Any) -> None:
        before = self.record
        if (after := replace(before, **changes)) != before:
            records(self.ctx).put(self.key, after)

    def forget(self) -> None:
        records(self.ctx).delete(self.key)

    def claim(self, names: Sequence[str]) -> None:
        """These paths are provisioning's, and nobody's work."""
        self.note(made=tuple(dict.fromkeys([*self.record.made, *names])))

    def exclude(self, names: Sequence[str]) -> None:
        # Nothing is committed in a gate checkout, and the patterns hold in every checkout.
        if names and not self.is_gate:
            self.ctx.worktrees.exclude([f"{DRAFT}*", *map(anchored, names)])

    def target(self, name: str) -> Path | None:
        """Where to write `name`. None, with a warning, if that could end up elsewhere."""
        target = self.path / name
        for step in steps(name):
            here = self.path / step
            if here.is_symlink() or (step != name and here.is_file()):
                kind = "a link" if here.is_symlink() else "a file"
                warn(self.ctx, f"{name} was left out: {step} is {kind} in the checkout")
                return None
        return target


def records(ctx: Context) -> Shelf[Provision]:
    return Shelf(ctx.store, "provision", Provision)


def steps(name: str) -> list[str]:
    """a, a/b and a/b/c for a/b/c."""
    parts = name.split("/")
    return ["/".join(parts[: size + 1]) for size in range(len(parts))]


@cache
def source_root(ctx: Context) -> Path:
    """The checkout that env files and caches come from."""
    if ctx.place.main is not None:
        return ctx.place.main
    of_base = (each.path for each in ctx.worktrees.all() if each.branch == ctx.base)
    return next(of_base, ctx.place.home)


def inner_paths(ctx: Context, setting: str, entries: Sequence[str]) -> list[str]:
    for entry in entries:
        if inner_path(entry) is None:
            warn(ctx, f"{setting}: {entry} was left out: name a path within the repository's files")
    return list(dict.fromkeys(filter(None, map(inner_path, entries))))


def warn(ctx: Context, text: str) -> None:
    """Once in a command, however many checkouts it makes."""
    mine = object()
    if _WARNED.setdefault((os.fspath(ctx.folder.path), ctx.began, text), mine) is mine:
        ctx.notify(escaped(text))


_WARNED: dict[tuple[str, float, str], object] = {}
