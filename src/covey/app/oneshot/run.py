"""One read-only run of an agent in a fresh conversation, from its start to its reply."""

import time
import uuid
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.oneshot.room import furnish, put_papers, seal
from covey.app.oneshot.shots import Shot, clear_rooms, room_of, rooms_lock, shots
from covey.app.setup.agents import runnable_agent
from covey.app.setup.tamper import tampered, watch_from_now
from covey.app.setup.trust import require_trust
from covey.app.workers.budget import metered, refuse_if_overspent
from covey.app.workers.environment import worker_environment
from covey.app.workers.follow import follow, record_usage
from covey.app.workers.launch import assembled, bare_facts, headless_job
from covey.app.workers.limits import park, parked
from covey.app.workers.transcript import dialect_named
from covey.core.config.sandbox import combined
from covey.core.errors import CoveyError, Interrupted
from covey.core.job import Command, Job
from covey.core.launch import Launch
from covey.core.task import Conversation, Run, Task
from covey.core.transcript import Happening, Outcome, Summary, UsedTool
from covey.core.usage import Usage
from covey.ports.sandbox import Mount
from covey.store.folder import new_id
from covey.store.locks import any_of

T = TypeVar("T")


class Briefing(NamedTuple):
    prompt: str
    papers: Mapping[str, bytes]
    """Files for it to read, by their paths beside the checkout."""


class Errand(NamedTuple):
    seat: str
    matter: str
    task: Task
    agent: str
    phase: str
    title: str
    commit: str
    timeout: float
    briefing: Callable[[], Briefing]
    """Not called for a run that is adopted."""
    attempts: int = 1


class Reply(NamedTuple):
    agent: str
    job: str
    outcome: Outcome
    text: str = ""
    """Its final message."""


class _FinalWords(Summary):
    """What it said before its last tool call is not its reply."""

    def take(self, happening: Happening) -> None:
        super().take(happening)
        if isinstance(happening, UsedTool):
            self._said = []


def run_once(
    ctx: Context, errand: Errand, read: Callable[[Reply], T], meanwhile: Callable[[], None]
) -> T:
    """Adopts a run that an earlier command started, live or finished. The caller holds the seat.

    `read` runs in the transaction that ends the record of the run, so what it stores is stored
    exactly once. If it raises ValueError, the run has failed for that reason.
    """
    shot = shots(ctx).get(errand.seat)
    if shot and (shot.matter != errand.matter or not ctx.runner.known(shot.job)):
        shot = None
    attempt, briefing = 1, None
    try:
        while True:
            if shot is None:
                if until := parked(ctx).get(errand.agent):
                    return _settle(ctx, errand, read, _limited(errand.agent, until))
                refuse_if_overspent(ctx, errand.task)
                briefing = briefing or errand.briefing()
            job = shot.job if shot else new_id()
            with watch_from_now(ctx, errand.seat, job=job):
                if shot is None:
                    assert briefing is not None
                    shot = _start(ctx, errand, job, briefing, attempt, meanwhile)
                reply = _collect(ctx, errand.task, shot, meanwhile)
            try:
                if reply.outcome.kind != "failed":
                    return _settle(ctx, errand, read, reply)
            except ValueError as error:
                reply = reply._replace(outcome=Outcome("failed", str(error)))
            if shot.attempt >= errand.attempts or tampered(ctx):
                return _settle(ctx, errand, read, reply)
            attempt, shot = shot.attempt + 1, None
    except CoveyError:
        shots(ctx).delete(errand.seat)
        raise
    finally:
        with rooms_lock(ctx).hold():
            clear_rooms(ctx)


def _limited(agent: str, until: float) -> Reply:
    return Reply(agent, "", Outcome("limited", until=until))


def _settle(ctx: Context, errand: Errand, read: Callable[[Reply], T], reply: Reply) -> T:
    with ctx.store.transaction():
        shots(ctx).delete(errand.seat)
        return read(reply)


def _start(
    ctx: Context,
    errand: Errand,
    job: str,
    briefing: Briefing,
    attempt: int,
    meanwhile: Callable[[], None],
) -> Shot:
    """Runs are counted by their jobs, so those that a killed command left count too."""
    require_trust(ctx)
    while True:
        with any_of([rooms_lock(ctx)], meanwhile):
            peers = (s for s in shots(ctx).all() if s.phase == errand.phase)
            live = [s for s in peers if s.seat != errand.seat and ctx.runner.running(s.job)]
            if len(live) < ctx.config.go.jobs:
                return _launch(ctx, errand, job, briefing, attempt)
        time.sleep(0.1)


def _launch(ctx: Context, errand: Errand, name: str, briefing: Briefing, attempt: int) -> Shot:
    task = errand.task
    furnish(ctx, room_of(ctx, name), errand.commit, briefing.papers)
    facts = _facts(ctx, errand, name)
    job = _job(ctx, replace(facts, prompt=briefing.prompt), errand.timeout)
    shot = Shot(
        seat=errand.seat,
        matter=errand.matter,
        job=name,
        task=task.id,
        agent=errand.agent,
        phase=errand.phase,
        attempt=attempt,
        seal=seal(room_of(ctx, name)),
    )
    run = Run(
        job=name,
        task=task.id,
        title=errand.title,
        started=time.time(),
        agent=errand.agent,
        phase=errand.phase,
        model=facts.task.options.get("model"),
    )
    with ctx.store.transaction():
        shots(ctx).put(shot.seat, shot)
        ctx.store.runs.put(f"{task.id}/{name}", run)
        ctx.store.emit("consulted", task.name, phase=run.phase, agent=run.agent, head=errand.commit)
    clear_rooms(ctx)
    ctx.runner.start(job)
    return shot


def _facts(ctx: Context, errand: Errand, job: str) -> Launch:
    """As for a task of its own that works in the room, and has no line to the broker."""
    task, room = errand.task, room_of(ctx, job)
    agent = runnable_agent(ctx, errand.agent, headless=True)
    stand_in = Task(
        id=job,
        name=task.name,
        agent=errand.agent,
        headless=True,
        created=time.time(),
        conversation=Conversation(id=str(uuid.uuid4())),
        options=task.options if errand.agent == task.agent else {},
        worktree=str(room),
    )
    env = worker_environment(ctx, stand_in, agent)
    env |= {"COVEY_PHASE": errand.phase, "COVEY_WORKTREE": str(room / "checkout")}
    facts = bare_facts(ctx, job, stand_in, agent, env)
    return replace(facts, permissions="manual", gate_commands=())


def _job(ctx: Context, facts: Launch, timeout: float) -> Job:
    facts, command, files = assembled(facts)
    put_papers(Path(facts.worktree), {name: text.encode() for name, text in files.items()})
    return headless_job(
        facts, _confined(ctx, facts, command) if facts.sandboxed else command, timeout
    )


def _confined(ctx: Context, facts: Launch, command: Command) -> Command:
    room = Path(facts.worktree)
    policy = combined(ctx.config.sandbox, facts.agent.sandbox, ctx.config.permissions)
    mounts = [
        mount._replace(access="read") if mount.access == "write" else mount
        for mount in ctx.sandbox.mounts(room / "checkout")
    ]
    mounts += [Mount(room, "write"), Mount(Path(facts.scratch), "write")]
    return ctx.sandbox.confine(command, policy, mounts, facts.agent.program)


def _collect(ctx: Context, task: Task, shot: Shot, meanwhile: Callable[[], None]) -> Reply:
    summary = _FinalWords(Usage())
    try:
        meanwhile = metered(ctx, task, shot.job, summary, meanwhile)
        follow(ctx, shot.job, dialect_named(ctx, shot.agent), summary, meanwhile)
    finally:
        record_usage(ctx, task.id, shot.job, summary)
    if shots(ctx).get(shot.seat) != shot:  # Another command has ended it.
        raise Interrupted
    outcome = summary.outcome
    assert outcome is not None
    if outcome.kind == "limited":
        return _limited(shot.agent, park(ctx, shot.agent, outcome.until))
    if outcome.kind == "done" and seal(room_of(ctx, shot.job)) != shot.seal:
        outcome = Outcome("failed", "it changed the checkout, which it may only read")
    return Reply(shot.agent, shot.job, outcome, summary.last_said if outcome.kind == "done" else "")
