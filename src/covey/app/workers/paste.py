"""Giving a prompt to an agent that takes none as an argument."""

import time

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.tasks.ownership import honour_requests
from covey.app.workers.company import live_surface
from covey.app.workers.instructions import instructions_for
from covey.app.workers.typing import type_into
from covey.core.task import Task

_READY_SECONDS = 5


def paste_prompt(ctx: Context, task: Task, patience: float = _READY_SECONDS) -> Task:
    """If its pane is not idle in time, the prompt is kept, and the broker sends it when it is."""
    if task.prompt is None or task.prompt_sent or task.worker is None:
        return task
    agent = ctx.config.agents[task.agent]
    instructions = (
        instructions_for(ctx, task, agent) if agent.prompt_injection == "prompt" else None
    )
    prompt = "\n\n".join(filter(None, [task.prompt, instructions]))
    sent, deadline = replace(task, prompt_sent=True), time.monotonic() + patience
    while (
        result := type_into(ctx, task, agent, prompt, on_paste=lambda: ctx.store.save(sent))
    ) == "not idle":
        honour_requests(ctx, task.name)()
        if time.monotonic() > deadline or not live_surface(ctx, task):
            ctx.notify(f"{task.name}: {task.agent} is not ready yet; its prompt is kept for then")
            return task
        time.sleep(0.1)
    if result == "ignored":
        ctx.notify(
            f"{task.name}: the prompt was pasted, but {task.agent} gave no sign of taking it"
        )
    return sent
