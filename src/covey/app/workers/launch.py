"""The one way in which an agent is started: for a new task, a recovery or a headless phase."""

import os
import time
import uuid
from pathlib import Path

from msgspec.structs import replace

from covey.agents.catalog import dialect_of
from covey.app.context import Context
from covey.app.environment import environment_in
from covey.app.prompts import render
from covey.app.setup.agents import runnable_agent
from covey.app.setup.trust import require_trust
from covey.app.tasks.guests import guests
from covey.app.workers.company import admitted
from covey.app.workers.stop import end_worker
from covey.core.errors import CoveyError
from covey.core.includes import variable
from covey.core.job import Command, Job
from covey.core.launch import Launch, argv, prompt_in_argv
from covey.core.task import Conversation, Run, Task, Worker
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
        return _launch(ctx, task)


def _launch(ctx: Context, task: Task) -> Task:
    assert task.worktree is not None
    agent = runnable_agent(ctx, task.agent, headless=task.headless)
    dialect = dialect_of(agent)
    env = environment_in(ctx, Path(task.worktree)) | task.variables | agent.env
    if ctx.config.supervisor.strict_branch_guard:
        for owner, each in [(ctx, task), *guests(ctx, task)]:
            path = Path(str(each.worktree))
            branch = ctx.work.position(path)[1] or ctx.base if each.in_place else each.name
            env |= owner.guard.variables(path, branch, owner.base, env)

    resumable = task.conversation.opened and agent.resume_args is not None
    resume = resumable and dialect.knows(task.conversation.id, env)
    if task.conversation.opened and not resumable:
        task = replace(task, conversation=Conversation(id=str(uuid.uuid4())))
    prompt = _headless_prompt(task, resume) if task.headless else task.prompt
    if not task.headless and task.prompt_sent and resume == resumable:
        prompt = None
    facts = Launch(
        task=task,
        agent=agent,
        worktree=str(task.worktree),
        resume=resume,
        prompt=prompt,
        folders=tuple(str(each.worktree) for each in task.includes),
        permissions=ctx.config.permissions,
        gate_commands=tuple(command for _, command in ctx.config.gates.commands),
    )
    extras = dialect.extras(facts)
    command = Command(
        id=new_id(),
        argv=argv(facts, extras),
        cwd=facts.worktree,
        env=env | extras.env | _own_variables(task),
    )
    in_argv = prompt is not None and prompt_in_argv(agent, prompt, headless=task.headless)

    worker = Worker(launch=command.id, head=ctx.history.head(task.name) if task.headless else None)
    with ctx.store.transaction():
        task = ctx.store.save(replace(task, worker=worker))
        ctx.store.runs.put(f"{task.id}/{command.id}", _run(task, command.id))
    if task.headless:
        _start_job(ctx, command, stdin="" if in_argv else prompt or "")
    else:
        server = ctx.terminal.open(ctx.runner.wrap(command), task.name, ctx.config)
        worker = replace(worker, server=server)
    task = replace(
        task,
        worker=worker,
        conversation=replace(task.conversation, opened=True),
        prompt_sent=task.headless or in_argv or prompt is None,
    )
    return ctx.store.save(task, "launched", agent=task.agent, resumed=resume)


def _headless_prompt(task: Task, resume: bool) -> str:
    prompt = task.prompt or ""
    if task.feedback is None:
        return render("continue", prompt=prompt) if task.prompt_sent else prompt
    return task.feedback if resume else render("recap", prompt=prompt, feedback=task.feedback)


def _own_variables(task: Task) -> dict[str, str]:
    return {
        "COVEY_TASK": task.name,
        "COVEY_PHASE": task.phase,
        "COVEY_WORKTREE": task.worktree or "",
        "COVEY_TOKEN": os.urandom(32).hex(),
        **{variable(Path(each.repository)): str(each.worktree) for each in task.includes},
    }


def _run(task: Task, launch: str) -> Run:
    phase = f"fix round {task.rounds}" if task.phase == "fix" and task.rounds else task.phase
    return Run(
        job=launch,
        task=task.id,
        title=phase if task.headless else f"{task.agent} in tmux",
        started=time.time(),
        agent=task.agent,
        pane=not task.headless,
    )


def _start_job(ctx: Context, command: Command, stdin: str) -> None:
    ctx.runner.start(
        Job(
            id=command.id,
            argv=command.argv,
            cwd=command.cwd,
            env=command.env,
            timeout=float(ctx.config.go.timeout),
            stdin=stdin,
            split_errors=True,
        )
    )
