"""Giving a prompt to an agent that takes none as an argument."""

import re
import time

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.tasks.ownership import honour_requests
from covey.app.workers.instructions import instructions_for
from covey.core.task import Task
from covey.core.text import printable

READY_SECONDS = 30


def paste_prompt(ctx: Context, task: Task) -> Task:
    """Only onto a screen that shows the agent's `ready_pattern`. Otherwise the prompt is kept."""
    if task.prompt is None or task.prompt_sent or task.worker is None:
        return task
    agent, worker = ctx.config.agents[task.agent], task.worker
    instructions = (
        instructions_for(ctx, task, agent) if agent.prompt_injection == "prompt" else None
    )
    prompt = "\n\n".join(filter(None, [task.prompt, instructions]))
    meanwhile = honour_requests(ctx, task.name)
    deadline = time.monotonic() + READY_SECONDS
    while agent.ready_pattern is not None and time.monotonic() < deadline:
        meanwhile()
        surface = ctx.terminal.surfaces(worker.server).get(worker.launch)
        if surface is None or not surface.alive:
            break
        if re.search(agent.ready_pattern, ctx.terminal.screen(surface), re.MULTILINE):
            # An escape code could end the paste early and have the rest taken for keys.
            ctx.terminal.paste(surface, printable(prompt))
            task = ctx.store.save(replace(task, prompt_sent=True))
            time.sleep(agent.submit_delay_ms / 1000)
            ctx.terminal.submit(surface)
            return task
        time.sleep(0.1)
    ctx.notify(
        f"{task.name}: {task.agent} did not show its input line, so the prompt was not sent; "
        f"`covey start {task.name}` tries again"
    )
    return task
