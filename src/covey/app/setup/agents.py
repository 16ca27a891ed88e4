"""Which agent to run, and whether it can be run."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from covey.agents.catalog import dialect_of
from covey.agents.session import runs_inside
from covey.app.context import Context
from covey.core.config.agent import Agent
from covey.core.errors import UsageError
from covey.core.names import folder_slug
from covey.core.text import listed, nearest


def username(ctx: Context) -> str:
    return folder_slug(ctx.env.get("USER") or ctx.env.get("LOGNAME") or "user")


def find_program(agent: Agent, home: Path, env: Mapping[str, str]) -> str | None:
    """A relative path starts at the main checkout, and so cannot be a task's own edit."""
    program = os.path.expanduser(agent.program[0])
    search = agent.env.get("PATH") or env.get("PATH")
    found = shutil.which(home / program if "/" in program else program, path=search)
    return os.path.abspath(found) if found else None


def installed_agents(ctx: Context, *, headless: bool = False) -> list[str]:
    return [
        name
        for name, agent in ctx.config.agents.items()
        if find_program(agent, ctx.place.home, ctx.env) and (not headless or agent.runs_headless)
    ]


def runnable_agent(ctx: Context, name: str, *, headless: bool) -> Agent:
    """Its definition, with the program's full path."""
    agent = ctx.config.agents.get(name)
    if agent is None:
        raise UsageError(
            f"there is no agent {name}",
            f"{nearest(name, ctx.config.agents)}known: {listed(ctx.config.agents, 20)}; "
            f"define others as [agents.{name}]",
        )
    dialect_of(agent)
    path = find_program(agent, ctx.place.home, ctx.env)
    if path is None:
        raise UsageError(
            f"agent {name} needs the program {agent.program[0]}, which was not found",
            "install it, or correct its `command`",
        )
    if headless and not agent.runs_headless:
        raise UsageError(
            f"agent {name} cannot run headless",
            f"set headless_args in [agents.{name}], or use it with `covey start`",
        )
    return replace(agent, command=(path, *agent.program[1:]))


def agent_pool(ctx: Context, jobs: int) -> dict[str, int]:
    """The agents for tasks that have none of their own, each with its cap; empty for no choice."""
    if ctx.config.go.workers == "session":
        inside = (
            name for name in installed_agents(ctx, headless=True) if runs_inside(name, ctx.env)
        )
        if name := next(inside, None):
            return {name: jobs}
    return ctx.config.go.caps(jobs)


def headless_agent(ctx: Context, name: str | None) -> tuple[str, bool]:
    """For a new headless task: its agent, and whether `go` may choose another of the pool."""
    pool = [] if name else list(agent_pool(ctx, 1))
    for each in pool:
        runnable_agent(ctx, each, headless=True)
    return (pool[0], True) if pool else (choose_agent(ctx, name, headless=True), False)


def choose_agent(ctx: Context, name: str | None, *, headless: bool) -> str:
    """The one asked for, else the default, else the only one installed."""
    if name := name or ctx.config.default_agent:
        runnable_agent(ctx, name, headless=headless)
        return name
    installed = installed_agents(ctx, headless=headless)
    if len(installed) == 1:
        return installed[0]
    if installed:
        raise UsageError(
            f"several agents are installed: {listed(installed, 20)}",
            "choose one with --agent, or set default_agent",
        )
    raise UsageError(
        "no agent is installed",
        f"install one ({listed(ctx.config.agents, 20)}), or define your own as [agents.<name>]",
    )
