"""Making tasks of specs. The readers take long to import, so they load only when one is named."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.setup.agents import headless_agent
from covey.app.tasks.create import draft
from covey.core.config.specs import Format
from covey.core.errors import CoveyError
from covey.core.stages import Stage
from covey.core.task import Task


class Selection(NamedTuple):
    names: Sequence[str] = ()
    everything: bool = False
    format: Format | None = None

    @property
    def wanted(self) -> bool:
        return bool(self.names) or self.everything


def queue_specs(
    ctx: Context, selection: Selection, agent: str | None, options: Mapping[str, str]
) -> list[Task]:
    """The headless tasks of these specs, queued if they are new. All or none."""
    if not selection.wanted:
        return []
    from covey.app.specs.orders import check_order, orders_for

    with ctx.folder.lock("queueing specs").hold():
        tasks: list[Task] = []
        fresh: list[Task] = []
        for order in orders_for(ctx, selection):
            if (task := order.task) is None:
                name, pooled = headless_agent(ctx, agent or order.agent)
                check_order(ctx, order, name, options, headless=True)
                task = replace(
                    draft(order.name, name, order.prompt, headless=True, options=options),
                    needs=order.needs,
                    files=order.spec.files,
                    priority=order.spec.priority,
                    spec=order.spec.ref,
                    pooled=pooled and not options,
                )
                fresh.append(task)
            elif not task.headless:
                ctx.notify(f"{task.name} is an interactive task, and stays so")
                continue
            elif task.stage in (Stage.FAILED, Stage.HELD) and not task.waits_for_needs:
                ctx.notify(f"{task.name} is {task.stage}; `covey task retry {task.name}` goes on")
            tasks.append(task)
        with ctx.store.transaction():
            for task in fresh:
                if ctx.store.find(task.name) is not None:
                    raise CoveyError(f"there is a task {task.name} already", "run this again")
                ctx.store.save(task)
        return tasks
