"""Noticing when an agent has changed what can run a program or redirect a push.

There is one record for the repository, since all worktrees share what it covers. Its marks are
taken when the first watcher starts, and compared until the last has ended. A difference becomes an
alarm, which stays until it is undone or a person accepts it.
"""

import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.setup.wires import differences, mark, read_wires
from covey.app.tasks.guests import included_contexts
from covey.core.errors import CoveyError, Interrupted
from covey.core.safety.tamper import Mark, Watch, Watcher, Wire
from covey.core.stages import Trigger
from covey.core.task import Task, moved
from covey.core.text import escaped, listed
from covey.store.database import Shelf

SETUP_SLOTS = 4


@contextmanager
def watch_from_now(
    ctx: Context, name: str, *, checkout: str | None = None, job: str | None = None
) -> Iterator[None]:
    """Around an agent's run, after its `setup`. `name` is its task's id, or else give its `job`."""
    try:
        with ctx.folder.lock(f"watch {name}").hold():
            with _record(ctx) as shelf:
                shelf.put("watch", _joined(ctx, name, Watcher(checkout=checkout, job=job)))
            yield
    finally:
        with _record(ctx):
            _compare(ctx)


@contextmanager
def installing(ctx: Context, slot: int) -> Iterator[None]:
    """Around a `setup`, whose hooks and filters are no alarm."""
    with _record(ctx):
        _compare(ctx)
    with ctx.folder.lock(f"installing {slot}").hold():
        try:
            yield
        finally:
            with _record(ctx):
                if names := _adopt(ctx, *_compare(ctx)):
                    ctx.store.emit("installed", changes=names)
                    ctx.notify(f"taken as the work of setup, which just ran: {listed(names)}")
                    _compare(ctx)


def tampered(ctx: Context) -> list[str]:
    """What has changed under a headless worker, until a person accepts it."""
    while True:
        with _record(ctx):
            undecided, _ = _compare(ctx)
            watch = _watch(ctx)
        if watch.alarms or not undecided:
            return sorted(set(watch.alarms.values()))
        while _is_installing(ctx):
            if ctx.stopping.is_set():
                raise Interrupted
            time.sleep(0.05)


def tampered_for(ctx: Context, task: Task) -> list[str]:
    """Also in the repositories that it includes."""
    return tampered(ctx) + [
        f"{name} of {other.place.name}"
        for other in included_contexts(ctx, task)
        for name in tampered(other)
    ]


def refuse_if_tampered(ctx: Context) -> None:
    if changes := tampered(ctx):
        raise _alarm(changes)


def held_if_tampered(ctx: Context, task: Task) -> Task | None:
    if not (changes := tampered_for(ctx, task)):
        return None
    held = moved(task, Trigger.HOLD, str(_alarm(changes)))
    holds(ctx).put(task.id, held.reason or "")
    return held


def is_alarmed(ctx: Context) -> bool:
    """As last compared, for a caller that cannot afford a comparison."""
    return bool(_watch(ctx).alarms)


def holds(ctx: Context) -> Shelf[str]:
    """By a task's id, the reason with which an alarm held it."""
    return Shelf(ctx.store, "tamper hold", str)


def alarms(ctx: Context) -> dict[str, tuple[str, Mark | None, Wire | None]]:
    """The name of each, what it was and what it is."""
    with _record(ctx):
        _, now = _compare(ctx)
        watch = _watch(ctx)
    return {key: (name, watch.marks.get(key), now.get(key)) for key, name in watch.alarms.items()}


def accept(ctx: Context, seen: Mapping[str, Wire | None]) -> None:
    """What the person was shown, whatever is there by now."""
    with _record(ctx):
        _adopt(ctx, seen.keys(), {key: wire for key, wire in seen.items() if wire is not None})


def _alarm(changes: Collection[str]) -> CoveyError:
    return CoveyError(
        f"{listed(changes)} changed while agents ran, and can run a program or redirect a push",
        "review it with `covey trust`, which lets the work go on once it is accepted or undone",
    )


@contextmanager
def _record(ctx: Context) -> Iterator[Shelf[Watch]]:
    with ctx.folder.lock("tamper").hold():
        yield _shelf(ctx)


def _shelf(ctx: Context) -> Shelf[Watch]:
    return Shelf(ctx.store, "tamper", Watch)


def _watch(ctx: Context) -> Watch:
    return _shelf(ctx).get("watch") or Watch()


def _joined(ctx: Context, name: str, watcher: Watcher) -> Watch:
    """The first watcher marks everything afresh; a later one only what is in its own checkout."""
    watch, own = _watch(ctx), watcher.checkout
    new_checkout = own is not None and own not in watch.checkouts
    checkouts = (*watch.checkouts, str(own)) if new_checkout else watch.checkouts
    marks = watch.marks
    if new_checkout or not watch.watchers:

        def is_fresh(key: str, each: Mark) -> bool:
            mine = not watch.watchers or each.checkout == escaped(str(own))
            return mine and key not in watch.alarms

        now = {key: mark(wire) for key, wire in read_wires(ctx, checkouts).items()}
        marks = {key: each for key, each in marks.items() if not is_fresh(key, each)}
        marks |= {key: each for key, each in now.items() if is_fresh(key, each)}
    return replace(
        watch, marks=marks, checkouts=checkouts, watchers=watch.watchers | {name: watcher}
    )


def _compare(ctx: Context) -> tuple[list[str], dict[str, Wire]]:
    """Raises and clears alarms. Returns what a running `setup` may have changed, and the wires."""
    watch = _watch(ctx)
    if not (watch.watchers or watch.alarms):
        return [], {}
    # Before the reading, so that all which an ended watcher did is in it.
    live = {name: each for name, each in watch.watchers.items() if _is_live(ctx, name, each)}
    now = read_wires(ctx, watch.checkouts)
    changed = differences(ctx, watch.marks, now)
    new = [key for key in changed if key not in watch.alarms and watch.watchers]
    undecided = [key for key in new if changed[key].kind == "installed" and _is_installing(ctx)]
    raised = {key: changed[key].name for key in new if key not in undecided}
    standing = {key: name for key, name in watch.alarms.items() if key in changed} | raised
    after = replace(watch, alarms=standing, watchers=watch.watchers if undecided else live)
    if not (standing or undecided):
        in_use = {each.checkout for each in live.values()}
        after = replace(after, checkouts=tuple(each for each in watch.checkouts if each in in_use))
    if after != watch:
        with ctx.store.transaction():
            _shelf(ctx).put("watch", after)
            if raised:
                ctx.store.emit("tampered", changes=sorted(set(raised.values())))
    return undecided, now


def _adopt(ctx: Context, keys: Collection[str], now: Mapping[str, Wire]) -> list[str]:
    """Marks these anew, and returns their names. An alarm ends when it is next compared."""
    if not keys:
        return []
    watch = _watch(ctx)
    fresh = {key: mark(now[key]) for key in keys if key in now}
    marks = {key: each for key, each in watch.marks.items() if key not in keys} | fresh
    _shelf(ctx).put("watch", replace(watch, marks=marks))
    return sorted({each.name for key, each in (watch.marks | fresh).items() if key in keys})


def _is_live(ctx: Context, name: str, watcher: Watcher) -> bool:
    """Its job outlives a `go` that was killed."""
    if ctx.folder.lock(f"watch {name}").is_held():
        return True
    jobs = [watcher.job, *(t.worker.launch for t in ctx.store.tasks() if t.id == name and t.worker)]
    return any(map(ctx.runner.running, filter(None, jobs)))


def _is_installing(ctx: Context) -> bool:
    return any(ctx.folder.lock(f"installing {slot}").is_held() for slot in range(SETUP_SLOTS))
