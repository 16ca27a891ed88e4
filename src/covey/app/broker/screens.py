"""Reading the panes: all that is known of a worker without hooks, and the gaps of one with them."""

import time
from collections.abc import Sequence

from msgspec.structs import replace

from covey.app.broker.roster import Roster
from covey.app.context import Context
from covey.app.mail.inbox import open_item
from covey.core.talk.activity import after_screen, doing, read_screen
from covey.core.talk.inbox import Item
from covey.core.task import Activity, Task
from covey.ports.lookout import Sighting

_SETTLING_SECONDS = 7
"""A pane is looked at for this long after its last output, so that a report can be overruled."""
_ANYWAY_SECONDS = 30


class Screens:
    def __init__(self, ctx: Context, roster: Roster) -> None:
        self._ctx, self._roster = ctx, roster
        self._due: dict[str, float] = {}
        self._looked: dict[str, float] = {}
        self._texts: dict[str, str] = {}
        self.sightings: dict[str, Sighting] = {}
        """By launch."""

    def look(self, tasks: Sequence[Task]) -> None:
        """At the panes of these interactive workers, unless their server has not stirred."""
        by_server: dict[str, list[Task]] = {}
        for task in tasks:
            if task.worker and task.worker.server:
                by_server.setdefault(task.worker.server, []).append(task)
        launches = {task.worker.launch for task in tasks if task.worker}
        for known in (self._looked, self._texts, self.sightings):
            for ended in known.keys() - launches:
                del known[ended]
        for server, shown in by_server.items():
            new = any(task.worker and task.worker.launch not in self._looked for task in shown)
            if new or time.time() >= self._due.get(server, 0) or self._ctx.lookout.stirred(server):
                self._look_at(server, shown)

    def _look_at(self, server: str, tasks: Sequence[Task]) -> None:
        now, found = time.time(), self._ctx.lookout.sightings(server)
        self.sightings |= found
        fresh: dict[str, Task] = {}
        for task in tasks:
            launch = task.worker.launch if task.worker else ""
            seen = found.get(launch)
            if seen is None or not seen.surface.alive:
                self._roster.update(task, lambda presence: doing(presence, "stopped", now))
            elif seen.output_at + 1 >= self._looked.get(launch, 0):
                fresh[launch] = task
                continue  # It counts as looked at once its text has come.
            elif now - seen.output_at < _SETTLING_SECONDS:
                self._judge(task, seen, self._texts.get(launch, ""))
            self._looked[launch] = now
        for launch, text in self._ctx.lookout.screens(
            [found[each].surface for each in fresh]
        ).items():
            if text != self._texts.get(launch) and not self._roster.presence(fresh[launch]).hooked:
                self._roster.on_activity(fresh[launch])
            self._texts[launch], self._looked[launch] = text, now
            self._judge(fresh[launch], found[launch], text)
        busy = any(now - seen.output_at < _SETTLING_SECONDS for seen in found.values())
        self._due[server] = now + (0 if busy else _ANYWAY_SECONDS)
        if not busy:
            self._ctx.lookout.rest(server)

    def _judge(self, task: Task, seen: Sighting, text: str) -> None:
        activity: Activity = read_screen(self._roster.agent(task), seen.surface.title, text)
        prompts = self._ctx.store.inbox.open(f"prompt {task.id} ")
        if self._roster.hooks(task).relay == "before" and any(p.relayed for p in prompts.values()):
            # Its own dialog shows only once the hook has let go, so do that for one who looks.
            for item in prompts.values() if seen.watched else ():
                with self._ctx.store.transaction():
                    self._ctx.store.inbox.update(replace(item, relayed=False))
                self._roster.update(task, lambda presence: replace(presence, since=time.time()))
            return
        with self._roster.turn(task):
            presence = self._roster.update(task, lambda p: after_screen(p, activity, time.time()))
            waits = presence.activity == activity == "waiting"
            if waits and not self._ctx.store.inbox.open(f"prompt {task.id} "):
                lines = [line.rstrip() for line in text.split("\n") if line.strip()]
                item = Item(
                    kind="prompt",
                    task=task.name,
                    time=time.time(),
                    text="\n".join(lines[-30:]),
                    launch=presence.launch,
                )
                open_item(self._ctx, f"prompt {task.id} screen", item)
