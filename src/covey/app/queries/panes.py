"""What an interactive worker showed: from its log, or else from the pane itself."""

from collections.abc import Iterator
from functools import lru_cache

from covey.app.context import Context
from covey.core.replay.rows import Shown, Unlogged
from covey.core.replay.screen import Screen
from covey.core.replay.story import Story
from covey.ports.terminal import Recording, Surface

_PAUSE_SECONDS = 0.3


def pane_output(
    ctx: Context, name: str, launch: str, *, follow: bool
) -> Iterator[Shown | Unlogged]:
    if follow:
        _await_pane(ctx, name, launch)
    if recording := ctx.terminal.recording(launch):
        yield from _replayed(recording, _looks(ctx, name, launch, follow=follow))
        return
    yield Unlogged("off")
    story = Story()
    if surface := _surface(ctx, name, launch):
        for tell_all in _looks(ctx, name, launch, follow=follow):
            if history := ctx.terminal.history(surface):
                (story.screen if tell_all else story.glimpse)(_lines(history))
                yield from story.take()


def _replayed(recording: Recording, looks: Iterator[bool]) -> Iterator[Shown | Unlogged]:
    screen = Screen()
    for tell_all in looks:
        for data in recording.read():
            if data is None:
                yield Unlogged("dropped")
            else:
                screen.feed(data)
                yield from screen.story.take()
        screen.look(tell_all=tell_all)
        yield from screen.story.take()


def _looks(ctx: Context, name: str, launch: str, *, follow: bool) -> Iterator[bool]:
    """One for each time to look: true for the first and the last, which show all there is."""
    yield True
    live = follow and _surface(ctx, name, launch) is not None
    while live:
        surface = _surface(ctx, name, launch)
        live = not ctx.stopping.wait(_PAUSE_SECONDS) and surface is not None and surface.alive
        yield not live


def _await_pane(ctx: Context, name: str, launch: str) -> None:
    """A run is on record just before its pane opens. A launch that was killed never opens it."""
    for _ in range(10):
        task = ctx.store.find(name)
        if not (task and task.worker and task.worker.launch == launch and not task.worker.server):
            return
        ctx.stopping.wait(_PAUSE_SECONDS)


def _surface(ctx: Context, name: str, launch: str) -> Surface | None:
    task = ctx.store.find(name)
    if task is None or task.worker is None or task.worker.launch != launch:
        return None
    return ctx.terminal.surfaces(task.worker.server).get(launch)


@lru_cache(1)
def _lines(history: str) -> list[Shown]:
    screen = Screen(height=history.count("\n") + 1)
    screen.feed(history.replace("\n", "\r\n").encode(errors="replace"))
    return screen.lines
