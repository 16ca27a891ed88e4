"""What `covey start` is asked to do, checked in full before anything is made."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.setup.agents import choose_agent
from covey.app.tasks.create import check_assignment, check_names, draft
from covey.app.tasks.includes import configured_includes, repo_settings
from covey.app.tasks.worktree import claim_path, remote_branches, sound_worktree
from covey.core.config.schema import Preset
from covey.core.errors import CoveyError, UsageError
from covey.core.names import first_free
from covey.core.spec import SpecRef
from covey.core.task import Included
from covey.core.text import listed, nearest

if TYPE_CHECKING:
    from covey.app.specs.orders import Order


class Wish(NamedTuple):
    name: str
    agent: str
    prompt: str | None = None
    options: Mapping[str, str] = {}
    rebase: bool = False
    in_place: bool = False
    supervise: bool | None = None
    spec: SpecRef | None = None
    files: tuple[str, ...] = ()


class Preview(NamedTuple):
    name: str
    agent: str
    branch: str
    worktree: str


def preset_named(ctx: Context, name: str) -> Preset:
    if name not in ctx.config.presets:
        known = listed(ctx.config.presets, 20) or "none yet"
        hint = nearest(name, ctx.config.presets)
        raise UsageError(f"there is no preset {name}", f"{hint}[presets.<name>] defines: {known}")
    return ctx.config.presets[name]


def local_names(ctx: Context, names: Sequence[str]) -> list[str]:
    """`origin/feat/x` means the branch feat/x."""
    remote = ctx.history.heads("refs/remotes/") if any("/" in name for name in names) else {}
    own = ctx.history.heads() if remote else {}
    plain = (n.partition("/")[2] if n in remote and n not in own else n for n in names)
    return list(dict.fromkeys(plain))


def plan_start(
    ctx: Context,
    agents: Mapping[str, str | None],
    prompt: str | None,
    options: Mapping[str, str],
    *,
    rebase: bool,
) -> list[Wish]:
    ctx.base_head()
    check_names(ctx, list(agents))
    configured_includes(ctx)
    if repo_settings(ctx).singleton and len(agents) > 1:
        raise UsageError("this repository is a singleton: one worker at a time", "name one branch")
    return [
        Wish(name, _agent_for(ctx, name, agent, prompt, options), prompt, options, rebase)
        for name, agent in agents.items()
    ]


def startable(ctx: Context, orders: Sequence["Order"]) -> list["Order"]:
    """An interactive worker starts from the base, so what it needs must have landed."""
    headless = [order.name for order in orders if order.task and order.task.headless]
    later = [order.name for order in orders if order.needs and not order.task]
    if headless:
        ctx.notify(f"left to `covey go`: {listed(headless)}")
    if later:
        ctx.notify(f"not until what they need has landed: {listed(later)}")
    return [order for order in orders if order.name not in (*headless, *later)]


def plan_specs(
    ctx: Context,
    orders: Sequence["Order"],
    agents: Mapping[str, str | None],
    options: Mapping[str, str],
    *,
    rebase: bool,
) -> list[Wish]:
    """A spec that has its task already keeps the prompt that it was given."""
    from covey.app.specs.orders import check_order

    wishes = plan_start(ctx, agents, None, options, rebase=rebase)
    for index, (wish, order) in enumerate(zip(wishes, orders, strict=True)):
        if order.task is None:
            check_order(ctx, order, wish.agent, options, headless=False)
            spec = order.spec
            wishes[index] = wish._replace(prompt=order.prompt, spec=spec.ref, files=spec.files)
    return wishes


def plan_in_place(
    ctx: Context,
    name: str | None,
    agent: str | None,
    prompt: str | None,
    options: Mapping[str, str],
) -> Wish:
    """Such a task has no branch of its own, so its name is only a label."""
    if ctx.place.main is None:
        raise UsageError("a bare repository has no checkout to work in", "name a branch instead")
    tasks = {task.name: task for task in ctx.store.tasks()}
    if name is None:
        concurrent = repo_settings(ctx).allow_concurrent
        name = first_free("in-place", lambda n: concurrent and n in tasks and bool(tasks[n].worker))
    if ctx.history.head(name) or (name in tasks and not tasks[name].in_place):
        raise UsageError(f"{name} is a branch, and --in-place takes only a label", "leave it out")
    check_names(ctx, [name])
    return Wish(name, _agent_for(ctx, name, agent, prompt, options), prompt, options, in_place=True)


def preview(ctx: Context, wishes: Sequence[Wish]) -> list[Preview]:
    """Changes nothing."""
    out = {checkout.branch: checkout.path for checkout in ctx.worktrees.all()}
    includes = tuple(Included(repository=str(path)) for path in configured_includes(ctx))
    previews: list[Preview] = []
    for wish in wishes:
        fresh = replace(draft(wish.name, wish.agent, None, headless=False), includes=includes)
        task = ctx.store.find(wish.name) or fresh
        path: Path | None = ctx.place.main if wish.in_place else sound_worktree(ctx, task)
        path = path or out.get(wish.name) or claim_path(ctx, task, [p.worktree for p in previews])
        previews.append(Preview(wish.name, wish.agent, _branch_plan(ctx, wish), str(path)))
    return previews


def _branch_plan(ctx: Context, wish: Wish) -> str:
    if wish.in_place:
        return "as checked out"
    head, remote = ctx.history.head(wish.name), remote_branches(ctx).get(wish.name)
    start = head or (remote and remote.head)
    behind = wish.rebase and start and not ctx.history.contains(start, ctx.base_head())
    origin = "existing" if head else f"new, from {remote.name if remote else ctx.base}"
    return origin + (f", rebased onto {ctx.base}" if behind else "")


def _agent_for(
    ctx: Context, name: str, agent: str | None, prompt: str | None, options: Mapping[str, str]
) -> str:
    task = ctx.store.find(name)
    if task is not None and task.headless:
        raise CoveyError(
            f"{name} is a headless task", f"`covey go` runs it; `covey attach {name}` takes it over"
        )
    agent = choose_agent(ctx, agent or (task.agent if task else None), headless=False)
    check_assignment(ctx, agent, prompt, options, headless=False)
    return agent
