"""Proposing a config: for `init`, and for the first `start` or `go` on a terminal."""

from collections.abc import Sequence

import click

from covey.app.context import Context
from covey.app.setup import init
from covey.app.setup.agents import installed_agents
from covey.app.setup.importing import other_configs
from covey.app.setup.settings import as_toml
from covey.app.setup.trust import untrusted
from covey.core.detect import Proposal
from covey.core.errors import UsageError
from covey.core.text import listed
from covey.entry.cli.commands.imports import import_
from covey.entry.cli.output import note, on_terminal, paint, say


def initialise(ctx: Context, *, yes: bool) -> None:
    agents = installed_agents(ctx)
    say(
        f"Agents: {listed(agents, 20)}"
        if agents
        else "No agent is installed; see `covey agent list`."
    )
    ctx = _offer_import(ctx, ask=not yes)
    path, found = init.config_path(ctx), init.propose(ctx)
    if not found and path.exists():
        say(f"{path} has all that Covey would propose.")
        if untrusted(ctx):
            say("Next: `covey trust`, without which none of it runs.")
        return
    _show(found)
    if not yes and not on_terminal():
        raise UsageError("there is no terminal to ask on", "run `covey init --yes`")
    accepted = found if yes else _ask(found)
    if accepted is None:
        raise click.Abort
    ctx = init.write(ctx, accepted)
    say(paint("wrote", "green"), str(path), paint(listed((p.key for p in accepted), 20), dim=True))
    if untrusted(ctx):
        note("its earlier settings are not trusted yet; review them with `covey trust`")
    if not ctx.config.gates.test:
        note("no test command was found; set one with `covey config set gates.test COMMAND`")
    say('Next: `covey start feat/a feat/b`, or `covey go "What you want done"`.')


def offer_once(ctx: Context) -> Context:
    ctx.store.facts.put("offered init", "yes")
    ctx = _offer_import(ctx, ask=True)
    if not (found := init.propose(ctx)):
        return ctx
    say("This repository has no Covey config yet.")
    _show(found)
    if (accepted := _ask(found)) is None:
        say("`covey init` makes this proposal again.")
        return ctx
    return init.write(ctx, accepted)


def _offer_import(ctx: Context, *, ask: bool) -> Context:
    """Before the proposal, so that what the user had chosen outranks a guess."""
    found = [] if init.config_path(ctx).exists() else other_configs(ctx)
    if not found:
        return ctx
    say(f"Another tool's config is in {listed(map(str, found))}.")
    if not (ask and on_terminal()) or not click.confirm("Import it?", default=True):
        say("`covey import` brings it over.")
        return ctx
    click.get_current_context().invoke(import_)
    return ctx.with_environment(ctx.env)


def _show(found: Sequence[Proposal]) -> None:
    for each in found:
        say(f"  {each.key} = {as_toml(each.value)}", paint(f" # {each.why}", dim=True))


def _ask(found: Sequence[Proposal]) -> list[Proposal] | None:
    choices = click.Choice(["yes", "no", "edit", "y", "n", "e"], case_sensitive=False)
    question = "Write these settings, and trust this repository? (yes, no, edit)"
    answer = click.prompt(question, default="yes", type=choices, show_choices=False)[0]
    if answer != "e":
        return list(found) if answer == "y" else None
    accepted = []
    for each in found:
        if not isinstance(each.value, str):
            accepted += [each] if click.confirm(f"{each.key} = {as_toml(each.value)}", True) else []
        elif (value := click.prompt(f"{each.key} (- for none)", default=each.value)) != "-":
            accepted.append(each if value == each.value else Proposal(each.key, value, "as typed"))
    return accepted
