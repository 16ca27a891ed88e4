"""What the broker looks at now and then: workers that are stuck, or idle for too long."""

import time
from collections.abc import Sequence
from functools import partial

from covey.app.broker.courier import Errand
from covey.app.broker.roster import Roster
from covey.app.broker.screens import Screens
from covey.app.context import Context
from covey.app.mail.inbox import close_item, is_current, open_item
from covey.app.workers.doze import doze
from covey.core.stages import Stage
from covey.core.talk.activity import why_stuck
from covey.core.talk.inbox import Item
from covey.core.task import Task


class Rounds:
    def __init__(self, ctx: Context, roster: Roster, screens: Screens, errand: Errand) -> None:
        self._ctx, self._roster, self._screens, self._errand = ctx, roster, screens, errand
        self._last_watched: dict[str, float] = {}
        self._began = time.time()

    def make(self, tasks: Sequence[Task]) -> None:
        ctx, now = self._ctx, time.time()
        by_name = {task.name: task for task in tasks}
        flags: dict[str, Item] = {}
        moved_at, unfinished = self._began, False
        for task in (task for task in tasks if task.worker):
            presence = self._roster.presence(task)
            progress = max(self._roster.progress.get(task.name, 0), self._began)
            moved_at = max(moved_at, progress, presence.since)
            unfinished |= presence.activity != "stopped" and task.stage is Stage.BUILDING
            if why := why_stuck(presence, progress, now, ctx.config.supervisor):
                item = Item(
                    kind="stuck", task=task.name, time=now, text=why, launch=presence.launch
                )
                flags[f"stuck {task.id} {why}"] = item
            if presence.activity == "idle" and not task.headless:
                self._doze_if_due(task, presence.launch, presence.since, now)
        minutes = ctx.config.broker.wave_stall_minutes
        if unfinished and 0 < minutes * 60 < now - moved_at:
            text = f"no worker has got any further for {minutes:g} minutes"
            flags["stuck all"] = Item(
                kind="stuck", task=None, time=now, text=text, remedy="covey status"
            )
        for key, item in ctx.store.inbox.open().items():
            over = item.kind == "stuck" and flags.pop(key, None) is None
            if over or not is_current(item, by_name.get(item.task or "")):
                close_item(ctx, item)
        for key, item in flags.items():
            open_item(ctx, key, item)

    def _doze_if_due(self, task: Task, launch: str, idle_since: float, now: float) -> None:
        agent, seen = self._roster.agent(task), self._screens.sightings.get(launch)
        if seen is None or seen.watched:
            self._last_watched[launch] = now
        default = 0 if agent.resume_args is None else 3600
        limit = default if agent.idle_timeout is None else agent.idle_timeout
        if 0 < limit < now - max(idle_since, self._last_watched.get(launch, 0)):
            self._errand(f"doze {task.id}", partial(doze, self._ctx, task.name, launch))
