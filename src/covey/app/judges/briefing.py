"""What the judges are asked."""

import json
from collections.abc import Callable, Sequence

from covey.app.context import Context
from covey.app.judges.supply import supply_report
from covey.app.oneshot.papers import Papers
from covey.app.oneshot.room import INERT
from covey.app.oneshot.run import Briefing
from covey.app.prompts import render
from covey.app.tasks.stacking import own_base
from covey.core.judging.reachability import recipe
from covey.core.task import Task


def brief(
    ctx: Context, task: Task, head: str, judges: Sequence[str], meanwhile: Callable[[], None]
) -> Briefing:
    papers, base = Papers(ctx), own_base(ctx, task)
    values = {
        "recipe": recipe(ctx.config.stack),
        "spec": f"Its spec is `checkout/{task.spec.path}`." if task.spec else "",
    }
    if "audit" in judges:
        values["scan"] = papers.quote("scan.txt", supply_report(ctx, task, base, head, meanwhile))
    # Not valid JSON, so that an agent which only echoes its prompt passes nothing.
    shape = ", ".join(
        f'{json.dumps(judge)}: {{"verdict": "pass" or "block", "findings": [...]}}'
        for judge in judges
    )
    prompt = render(
        ctx,
        "judge",
        task=task.name,
        head=head,
        base=base,
        inert=INERT,
        prompt=papers.task(task),
        diff=papers.change(task, head),
        governance=papers.governance(task),
        judges="\n\n".join(render(ctx, f"judge-{judge}", **values) for judge in judges),
        shape=f"{{{shape}}}",
    )
    return Briefing(prompt, papers.files)
