"""The one way in which an agent is started: new, recovered, forked, headless or one-shot."""

import os
import time
import uuid
from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from covey.agents.catalog import dialect_of
from covey.app.context import Context
from covey.app.flows.steps import step_prompt
from covey.app.mail.send import mark_delivered
from covey.app.prompts import render
from covey.app.queries.learnings import lessons
from covey.app.setup.agents import runnable_agent, username
from covey.app.setup.trust import is_trusted, require_trust
from covey.app.workers.company import admitted
from covey.app.workers.environment import worker_environment
from covey.app.workers.instructions import instructions_for, put_files
from covey.app.workers.line import keep_environment, line_variables
from covey.app.workers.sandbox import confined, is_sandboxed
from covey.app.workers.stop import end_worker
from covey.core.config.agent import Agent
from covey.core.errors import CoveyError
from covey.core.job import Command, Job
from covey.core.launch import Launch, Opening, argv, injected, prompt_in_argv
from covey.core.spec import for_changes
from covey.core.talk.mail import as_context
from covey.core.task import Conversation, Run, Task, Worker
from covey.core.verdict import digest
from covey.store.folder import new_id


def launch(ctx: Context, task: Task) -> Task:
    """The caller owns the task, and its worktree is ready."""
    require_trust(ctx)
    if task.host is not None:
        raise CoveyError(
            f"{task.name} belongs to a task of another repository, which includes this one",
            "start it from there",
        )
    task = end_worker(ctx, task)
    with admitted(ctx, task):
        return _start(ctx, _facts(ctx, task))


def _facts(ctx: Context, task: Task) -> Launch:
    agent = runnable_agent(ctx, task.agent, headless=task.headless)
    env = worker_environment(ctx, task, agent)
    task, opening = _opening(as_last_heard(ctx, task), agent, env)
    return replace(
        bare_facts(ctx, new_id(), task, agent, env | line_variables(ctx, task)),
        opening=opening,
        prompt=_prompt(ctx, task, opening),
        instructions=_instructions(ctx, task, agent),
    )


def as_last_heard(ctx: Context, task: Task) -> Task:
    """Its hooks may have told of another conversation, as after a /clear."""
    heard = ctx.store.presences.get(task.id)
    if heard and heard.conversation and task.conversation.opened:
        return replace(task, conversation=replace(task.conversation, id=heard.conversation))
    return task


def _instructions(ctx: Context, task: Task, agent: Agent) -> str | None:
    own = instructions_for(ctx, task, agent)
    return own and "\n\n".join(filter(None, [own, lessons(ctx)]))


def bare_facts(
    ctx: Context, launch: str, task: Task, agent: Agent, env: Mapping[str, str]
) -> Launch:
    """Of a new conversation that is told nothing."""
    return Launch(
        id=launch,
        task=task,
        agent=agent,
        env={**env, "COVEY_TOKEN": os.urandom(32).hex()},
        worktree=str(task.worktree),
        main=str(ctx.place.home),
        git_dir=str(ctx.place.common_dir),
        scratch=str(ctx.folder.scratch / task.id),
        username=username(ctx),
        opening="new",
        prompt=None,
        instructions=None,
        folders=tuple(str(each.worktree) for each in task.includes),
        permissions=ctx.config.permissions,
        gate_commands=(
            *(command for _, command in for_changes(ctx.config.gate_commands, task.changes)),
            *(runner.run.partition("{files}")[0] for runner in ctx.config.spec_tests.values()),
        ),
        pre_trust=agent.pre_trust_workspace and is_trusted(ctx),
        sandboxed=is_sandboxed(ctx, agent),
    )


def _opening(task: Task, agent: Agent, env: Mapping[str, str]) -> tuple[Task, Opening]:
    conversation = task.conversation
    if conversation.opened and agent.resume_args is None:
        return replace(task, conversation=Conversation(id=str(uuid.uuid4()))), "new"
    if conversation.opened and (known := dialect_of(agent).conversation(task, env)):
        return replace(task, conversation=replace(conversation, id=known)), "resume"
    if conversation.opened and not task.headless:  # It never got as far as its prompt.
        task = replace(task, prompt_sent=False)
    if not conversation.source or agent.fork_args is None:
        return task, "new"
    if counted := dialect_of(agent).spent(conversation.source, env):  # The source may have gone on.
        task = replace(task, conversation=replace(conversation, counted=counted))
    return task, "fork"


def _prompt(ctx: Context, task: Task, opening: Opening) -> str | None:
    if not task.headless:
        return None if task.prompt_sent else task.prompt
    prompt = step_prompt(ctx, task, resumed=opening == "resume")
    if task.feedback is None:
        return render(ctx, "continue", prompt=prompt) if task.prompt_sent else prompt
    if opening == "resume":
        return task.feedback
    return render(ctx, "recap", prompt=task.prompt or "", feedback=task.feedback)


def _with_mail(ctx: Context, facts: Launch) -> tuple[Launch, list[int]]:
    """A headless phase may make no call that mail could ride on, so its prompt carries it."""
    queued = ctx.store.mail.deliveries(facts.task.name, "queued") if facts.task.headless else []
    text, seqs = as_context([each.message for each in queued])
    return replace(facts, prompt=f"{facts.prompt}\n\n{text}") if seqs else facts, seqs


def assembled(facts: Launch) -> tuple[Launch, Command, Mapping[str, str]]:
    """With what its dialect adds: its command, and the files that it wants where it starts."""
    facts, extras = injected(facts, dialect_of(facts.agent).extras(facts))
    scratch = Path(facts.scratch)
    scratch.mkdir(0o700, parents=True, exist_ok=True)
    for name, text in extras.scratch_files.items():
        (scratch / name).unlink(missing_ok=True)
        (scratch / name).write_text(text, encoding="utf-8")
    command = Command(
        id=facts.id, argv=argv(facts, extras), cwd=facts.worktree, env=facts.env | extras.env
    )
    return facts, command, extras.files


def _start(ctx: Context, facts: Launch) -> Task:
    facts, carried = _with_mail(ctx, facts)
    facts, command, files = assembled(facts)
    task, scratch = put_files(ctx, facts.task, files), Path(facts.scratch)
    if facts.sandboxed:
        sockets = [Path(each).parent for each in [facts.env.get("COVEY_BROKER_SOCKET")] if each]
        command = confined(ctx, task, facts.agent, command, shared=[scratch], sockets=sockets)
    prompt = facts.prompt
    in_argv = prompt is not None and prompt_in_argv(facts.agent, prompt, headless=task.headless)

    head = ctx.history.head(task.name) if task.headless else None
    worker = Worker(
        launch=command.id,
        head=head,
        sandboxed=facts.sandboxed,
        token=digest(facts.env["COVEY_TOKEN"]),
    )
    with ctx.store.transaction():
        task = ctx.store.save(replace(task, worker=worker, dozing=False))
        ctx.store.presences.delete(task.id)
        mark_delivered(ctx, task.name, carried)
        ctx.store.runs.put(f"{task.id}/{command.id}", _run(task, command.id))
    if task.headless:
        ctx.runner.start(headless_job(facts, command, ctx.config.go.timeout))
    else:
        keep_environment(ctx, task, command.id)
        server = ctx.terminal.open(ctx.runner.wrap(command), task.name, ctx.config)
        worker = replace(worker, server=server)
    task = replace(
        task,
        worker=worker,
        conversation=replace(task.conversation, opened=True),
        prompt_sent=task.headless or in_argv or prompt is None,
    )
    return ctx.store.save(task, "launched", agent=task.agent, opening=facts.opening)


def _run(task: Task, launch: str) -> Run:
    phase = f"fix round {task.rounds}" if task.phase == "fix" and task.rounds else task.phase
    return Run(
        job=launch,
        task=task.id,
        title=phase if task.headless else f"{task.agent} in tmux",
        started=time.time(),
        agent=task.agent,
        phase=task.phase,
        model=task.options.get("model"),
        pane=not task.headless,
    )


def headless_job(facts: Launch, command: Command, timeout: float) -> Job:
    prompt = facts.prompt or ""
    return Job(
        id=command.id,
        argv=command.argv,
        cwd=command.cwd,
        env=command.env,
        timeout=float(timeout),
        stdin="" if prompt_in_argv(facts.agent, prompt, headless=True) else prompt,
        split_errors=True,
    )
