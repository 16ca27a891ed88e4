"""Asking the judges about one head. One run of an agent gives all their verdicts."""

import time
from collections.abc import Callable
from typing import Literal, NamedTuple

from msgspec import to_builtins

from covey.app.context import Context
from covey.app.judges.briefing import brief
from covey.app.oneshot.run import Errand, Reply, run_once
from covey.app.setup.agents import runnable_agent
from covey.app.tasks.stacking import own_base
from covey.app.workers.limits import limited
from covey.core.errors import UsageError
from covey.core.judging.replies import Opinion, opinions
from covey.core.task import Record, Task
from covey.core.text import one_line
from covey.core.verdict import Verdict, digest
from covey.store.database import Shelf


class Judgement(NamedTuple):
    kind: Literal["pass", "block", "none", "limited"]
    verdicts: list[Verdict]
    """One for each judge, with its findings as the output."""
    reason: str = ""
    until: float = 0
    """When a rate limit ends."""


class _Ruling(Record, frozen=True, kw_only=True):
    agent: str
    job: str
    time: float
    opinions: list[Opinion]


def judge(ctx: Context, task: Task, head: str, meanwhile: Callable[[], None]) -> Judgement:
    """The caller owns the task."""
    judges = list(dict.fromkeys(ctx.config.gates.judges))
    if not judges:
        return Judgement("pass", [])
    matter = _matter(ctx, task, head)
    key = f"{matter}/{own_base(ctx, task)}"
    earlier = _rulings(ctx).all(f"{matter}/")
    blocks = (each for each in earlier if not all(opinion.passed for opinion in each.opinions))
    if ruling := next(blocks, None) or _rulings(ctx).get(key):  # A block outlasts its base.
        return _judgement(ruling)
    agent = ctx.config.gates.judge_agent or task.agent
    try:
        runnable_agent(ctx, agent, headless=True)
    except UsageError as error:
        if task.headless or ctx.config.gates.judge_agent:
            return Judgement("none", [], f"no judge can run: {error.cause}\n{error.remedy}")
        ctx.notify(f"{task.name} is checked without judges: {error.cause}; set gates.judge_agent")
        return Judgement("pass", [])

    def read(reply: Reply) -> Judgement:
        if reply.outcome.kind != "done":
            return _without_verdict(task, reply)
        found = opinions(reply.text, judges)
        ruling = _Ruling(agent=reply.agent, job=reply.job, time=time.time(), opinions=found)
        _rulings(ctx).put(key, ruling)
        ctx.store.emit("judged", task.name, head=head, agent=agent, opinions=to_builtins(found))
        return _judgement(ruling)

    errand = Errand(
        seat=f"judge {task.id}",
        matter=matter,
        task=task,
        agent=agent,
        phase="judge",
        title=f"judges ({', '.join(judges)})",
        commit=head,
        timeout=ctx.config.go.timeout,
        briefing=lambda: brief(ctx, task, head, judges, meanwhile),
        attempts=2,
    )
    return run_once(ctx, errand, read, meanwhile)


def known_judgements(ctx: Context, task: Task, head: str) -> list[Verdict]:
    """The latest on this tree, though the base may have moved since."""
    rulings = _rulings(ctx).all(f"{_matter(ctx, task, head)}/") if ctx.config.gates.judges else []
    return _judgement(rulings[-1]).verdicts if rulings else []


def _rulings(ctx: Context) -> Shelf[_Ruling]:
    return Shelf(ctx.store, "ruling", _Ruling)


def _matter(ctx: Context, task: Task, head: str) -> str:
    """All that a verdict depends on but the base, whose moving does not void a run under way."""
    config, tree = ctx.config, ctx.history.resolve(f"{head}^{{tree}}") or ""
    asked = (sorted(set(config.gates.judges)), config.governance, config.audit, config.stack)
    return digest(tree, task.prompt or "", config.gates.judge_agent or task.agent, repr(asked))


def _judgement(ruling: _Ruling) -> Judgement:
    verdicts = [
        Verdict(
            gate=each.judge,
            command=f"judged by {ruling.agent}",
            problem=None if each.passed else "blocked it",
            output="\n".join(map(str, each.findings)),
            job=ruling.job,
            time=ruling.time,
        )
        for each in ruling.opinions
    ]
    if not (blocks := [each for each in ruling.opinions if not each.passed]):
        return Judgement("pass", verdicts)
    who = " and ".join(each.judge for each in blocks) + (" judges" if blocks[1:] else " judge")
    why = next((f": {one_line(f.text, 160)}" for each in blocks for f in each.findings), "")
    return Judgement("block", verdicts, f"the {who} blocked it{why.rstrip('.')}")


def _without_verdict(task: Task, reply: Reply) -> Judgement:
    outcome = reply.outcome
    again = f"`covey {'task retry' if task.headless else 'check'} {task.name}`"
    if outcome.kind == "limited":
        until = outcome.until or 0
        return Judgement("limited", [], f"its judge {limited(reply.agent, until)}", until)
    if outcome.kind == "logged-out":
        reason = f"its judge {reply.agent} is not logged in; log in, then {again}"
    else:
        reason = (
            f"its judge {reply.agent} gave no verdict in two runs: {outcome.detail}\n"
            f"`covey logs {task.name}` shows them, and {again} asks again"
        )
    return Judgement("none", [], reason)
