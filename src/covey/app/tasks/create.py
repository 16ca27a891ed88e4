"""New tasks: their names, and their records."""

import time
import uuid
from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.setup.agents import headless_agent, runnable_agent, username
from covey.app.setup.models import validate_model
from covey.app.tasks.ownership import own_name
from covey.core.errors import CoveyError, UsageError
from covey.core.launch import check_prompt, prompt_in_argv
from covey.core.names import check_branch, first_free, prompt_slug
from covey.core.task import Conversation, Task
from covey.core.text import listed, nearest
from covey.store.folder import new_id

_NONE: Mapping[str, str] = {}


def draft(
    name: str, agent: str, prompt: str | None, *, headless: bool, options: Mapping[str, str] = _NONE
) -> Task:
    return Task(
        id=new_id(),
        name=name,
        agent=agent,
        headless=headless,
        prompt=prompt,
        options=dict(options),
        created=time.time(),
        conversation=Conversation(id=str(uuid.uuid4())),
    )


def check_names(ctx: Context, names: Sequence[str]) -> None:
    """Refuse, before anything is made, a name that could not become a branch here."""
    for name in names:
        check_branch(name)
    if ctx.base in names:
        raise UsageError(
            f"{ctx.base} is the base branch, which only landing may move",
            "name a new branch for the work, such as feat/login",
        )
    others = _branch_names(ctx) | set(names)
    for name in names:
        if clash := _clash(name, others - {name}):
            raise UsageError(
                f"git cannot hold a branch {name} beside {clash}", "choose another name"
            )


def check_assignment(
    ctx: Context, name: str, prompt: str | None, options: Mapping[str, str], *, headless: bool
) -> None:
    """Refuse what this agent could not be given."""
    agent = runnable_agent(ctx, name, headless=headless)
    if prompt is not None:
        check_prompt(prompt)
        prompt_in_argv(agent, prompt, headless=headless)
    for key in options.keys() - agent.options:
        raise UsageError(
            f"agent {name} has no option {key}",
            f"{nearest(key, agent.options)}it has {listed(sorted(agent.options)) or 'none'}; "
            "`option_args` adds more",
        )
    if model := options.get("model"):
        validate_model(ctx, name, model)


def add_task(
    ctx: Context,
    name: str,
    prompt: str,
    *,
    agent: str | None = None,
    options: Mapping[str, str] = _NONE,
    needs: Sequence[str] = (),
    files: Sequence[str] = (),
    priority: int = 1,
) -> Task:
    """Queue work for `covey go`."""
    agent, pooled = headless_agent(ctx, agent)
    check_assignment(ctx, agent, prompt, options, headless=True)
    check_names(ctx, [name])
    ctx.base_head()
    for need in needs:
        ctx.store.task(need)
    taken = CoveyError(f"there is a task {name} already", "choose another name, or remove that one")
    if ctx.store.find(name) is not None:
        raise taken
    with own_name(ctx, name) as existing:
        if existing is not None:
            raise taken
        task = draft(name, agent, prompt, headless=True, options=options)
        return ctx.store.save(
            replace(
                task,
                needs=tuple(needs),
                files=tuple(files),
                priority=priority,
                pooled=pooled and not options,
                standing=True,
            )
        )


def add_prompts(
    ctx: Context, prompts: Sequence[str], agent: str | None, options: Mapping[str, str]
) -> list[Task]:
    """Queue a task for each prompt, named after its first words. All or none."""
    if not prompts:
        return []
    agent, pooled = headless_agent(ctx, agent)
    for prompt in prompts:
        check_assignment(ctx, agent, prompt, options, headless=True)
        if ctx.store.find(prompt) is not None:
            raise UsageError(f"{prompt} is a task, not a prompt", "a bare `covey go` runs it")
    prefix = ctx.config.branch_prefix.replace("{username}", username(ctx))
    branches = set(ctx.history.heads())
    if clash := _clash(f"{prefix}\0", branches):
        raise UsageError(
            f"git cannot hold branches named {prefix}… beside {clash}", "set another branch_prefix"
        )
    with ctx.store.transaction():
        taken = branches | {task.name for task in ctx.store.tasks()}
        tasks = []
        for prompt in prompts:
            name = first_free(prefix + prompt_slug(prompt), lambda n: bool(_clash(n, taken)))
            check_branch(name)
            taken.add(name)
            tasks.append(
                ctx.store.save(
                    replace(
                        draft(name, agent, prompt, headless=True, options=options),
                        pooled=pooled and not options,
                    )
                )
            )
        return tasks


def _branch_names(ctx: Context) -> set[str]:
    return {*ctx.history.heads(), *(task.name for task in ctx.store.tasks())}


def _clash(name: str, others: Iterable[str]) -> str | None:
    """Branches are files: one cannot be another's folder, or differ from it only in case."""
    mine = f"{name.casefold()}/"
    for other in others:
        theirs = f"{other.casefold()}/"
        if mine.startswith(theirs) or theirs.startswith(mine):
            return other
    return None
