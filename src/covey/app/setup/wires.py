"""Reading all that the tamper check covers, and comparing it with what was marked."""

import hashlib
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from covey.app.context import Context
from covey.app.setup.config import user_config_path
from covey.core.config.reading import parse
from covey.core.config.trust import guarded
from covey.core.errors import UsageError
from covey.core.safety.tamper import Mark, Wire
from covey.core.text import escaped
from covey.core.verdict import digest


def read_wires(ctx: Context, in_use: Collection[str]) -> dict[str, Wire]:
    worktrees = [
        task.worktree
        for task in ctx.store.tasks()
        if task.worktree and task.intent is None and not task.in_place
    ]
    # The hooks inside an enclosed worktree run only in its sandbox.
    in_use = [path for path in in_use if not ctx.sandbox.encloses(Path(path))]
    pushed = None if ctx.config.land.via == "local" else ctx.base
    wires = [*ctx.wiring.read(worktrees, in_use, pushed), *_user_settings(ctx)]
    return {digest(wire.name, wire.key): wire for wire in wires}


def mark(wire: Wire) -> Mark:
    return Mark(
        name=escaped(wire.name),
        hash=hashlib.sha256(bytes([wire.executable]) + wire.content).hexdigest(),
        kind=wire.kind,
        checkout=wire.checkout and escaped(wire.checkout),
    )


def differences(
    ctx: Context, marks: Mapping[str, Mark], now: Mapping[str, Wire]
) -> dict[str, Mark]:
    """Each as it is now; or, if it is gone, as it was."""
    gone = {key: old for key, old in marks.items() if key not in now and old.checkout is None}
    return gone | {
        key: new
        for key, wire in now.items()
        if (new := mark(wire)) != marks.get(key) and not _has_landed(ctx, wire)
    }


def _has_landed(ctx: Context, wire: Wire) -> bool:
    """A tracked hook changes with a landing, a merge of the base, or the person's own switch."""
    return wire.tracked_as is not None and any(
        ctx.history.read(commit, wire.tracked_as) == wire.content
        for commit in (ctx.base_head(), "HEAD")
    )


def _user_settings(ctx: Context) -> Iterator[Wire]:
    path = user_config_path(ctx.env)
    data = path.read_bytes() if path.is_file() else b""
    try:
        settings = guarded(parse(str(path), data))
    except UsageError:
        yield Wire(str(path), data)
    else:
        yield from (Wire(f"{key} in {path}", text.encode()) for key, text in settings.items())
