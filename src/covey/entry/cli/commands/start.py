from collections.abc import Mapping, Sequence
from typing import BinaryIO

import click

from covey.app.context import Context
from covey.app.setup.agents import installed_agents
from covey.app.specs.tasks import Selection
from covey.app.tasks.worktree import remote_branches
from covey.app.workers import plan
from covey.app.workers import start as starting
from covey.core.config.specs import Format
from covey.core.errors import UsageError
from covey.entry.cli.assignment import assignment_options, options_from, prompt_from
from covey.entry.cli.opening import for_change
from covey.entry.cli.output import on_terminal, paint, say, show_table, successes
from covey.entry.cli.selection import selection_from, spec_options


@click.command()
@click.argument("branches", nargs=-1, metavar="[BRANCH]...")
@assignment_options(prompt=True)
@spec_options
@click.option("--preset", metavar="NAME", help="The branches and agent of [presets.NAME].")
@click.option(
    "--supervise/--no-supervise",
    default=None,
    help="Run the gates after each turn that adds commits, and send back what is red.",
)
@click.option("--pick", is_flag=True, help="Choose branches and agents from lists.")
@click.option("--in-place", is_flag=True, help="Work in the main checkout, with no worktree.")
@click.option("--no-rebase", is_flag=True, help="Leave existing branches where they are.")
@click.option("--no-attach", is_flag=True, help="Leave the session in the background.")
@click.option("--dry-run", "-n", is_flag=True, help="Only show what it would do.")
def start(
    branches: Sequence[str],
    agent: str | None,
    prompt: str | None,
    prompt_file: BinaryIO | None,
    model: str | None,
    option: tuple[str, ...],
    specs: str | None,
    all_specs: bool,
    specs_format: Format | None,
    preset: str | None,
    supervise: bool | None,
    pick: bool,
    in_place: bool,
    no_rebase: bool,
    no_attach: bool,
    dry_run: bool,
) -> None:
    """Start agents in tmux, each on its own branch and worktree.

    It adds to what already runs. With no branch, it brings back the workers that have stopped and
    attaches; or, if there are none, asks what to start.

    \b
      covey start feat/login feat/search --agent claude
      covey start fix/dates --prompt "Accept ISO week dates"
      covey start --specs add-auth,add-search
    """
    prompt, options = prompt_from(prompt, prompt_file), options_from(model, option)
    ctx = for_change(trusted=not dry_run)
    if preset is not None:
        chosen = plan.preset_named(ctx, preset)
        branches = [*chosen.branches, *branches]
        agent, prompt = agent or chosen.agent, prompt or chosen.prompt
    if in_place and (pick or len(branches) > 1):
        raise UsageError("--in-place starts one worker", "give it one label, or none")
    if (specs is not None or all_specs) and (branches or prompt or pick or in_place):
        raise UsageError("a spec gives its task's branch and prompt", "start the others separately")
    selection = selection_from(ctx, specs, all_specs, specs_format)

    if selection.wanted:
        if not (wishes := _of_specs(ctx, selection, agent, options, rebase=not no_rebase)):
            say("There is nothing to start.")
            return
    elif in_place:
        wishes = [plan.plan_in_place(ctx, next(iter(branches), None), agent, prompt, options)]
    elif (
        branches or pick or agent or prompt or options or not (wishes := starting.recoverable(ctx))
    ):
        picking = pick or not branches
        names = plan.local_names(ctx, [*branches, *(_pick_branches(ctx) if picking else [])])
        agents = _agents(ctx, names, agent, picking=picking)
        wishes = plan.plan_start(ctx, agents, prompt, options, rebase=not no_rebase)

    wishes = [wish._replace(supervise=supervise) for wish in wishes]
    if dry_run:
        show_table(("task", "agent", "branch", "worktree"), plan.preview(ctx, wishes))
        return
    for task, how in successes(starting.start(ctx, wishes)):
        where = paint(f"{task.agent} in {task.worktree}", dim=True)
        say(paint(f"{how:9}", "green"), task.name, where)
    if no_attach or not on_terminal():
        say("See them with `covey attach`.")
    elif surface := starting.surface_to_attach(ctx, [wish.name for wish in wishes]):
        ctx.terminal.attach(surface)


def _of_specs(
    ctx: Context,
    selection: Selection,
    agent: str | None,
    options: Mapping[str, str],
    *,
    rebase: bool,
) -> list[plan.Wish]:
    from covey.app.specs.orders import orders_for

    orders = plan.startable(ctx, orders_for(ctx, selection))
    agents = {order.name: agent or (None if order.task else order.agent) for order in orders}
    agents |= _agents(ctx, [name for name in agents if not agents[name]], None, picking=False)
    return plan.plan_specs(ctx, orders, agents, options, rebase=rebase)


def _pick_branches(ctx: Context) -> list[str]:
    if not on_terminal():
        raise UsageError("there is nothing to start", "name a branch: `covey start feat/login`")
    from covey.entry.cli.pickers import pick_branches

    ctx.base_head()
    local = [name for name in ctx.history.heads() if name != ctx.base]
    return pick_branches(local, sorted(remote_branches(ctx).keys() - {*local, ctx.base}))


def _agents(
    ctx: Context, names: list[str], agent: str | None, *, picking: bool
) -> dict[str, str | None]:
    agents: dict[str, str | None] = dict.fromkeys(names, agent)
    undecided = agent is None and on_terminal() and (picking or not ctx.config.default_agent)
    new = [name for name in names if undecided and ctx.store.find(name) is None]
    if new and len(installed := installed_agents(ctx)) > 1:
        from covey.entry.cli.pickers import pick_agents

        titles = {name: ctx.config.agents[name].display_name or name for name in installed}
        agents |= pick_agents(new, titles, ctx.config.default_agent)
    return agents
