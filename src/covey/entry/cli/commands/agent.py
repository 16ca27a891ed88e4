import json
import os
import sys
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import click
import tomlkit

from covey.app.context import Context
from covey.app.setup import enrol, roster
from covey.app.setup.config import user_config_path
from covey.app.setup.info import agent_info
from covey.core.config.reading import Raw, Setting
from covey.core.errors import CoveyError, UsageError
from covey.core.text import escaped
from covey.entry.cli.opening import for_person, for_report, refuse_workers
from covey.entry.cli.output import (
    ago,
    json_option,
    note,
    on_terminal,
    paint,
    say,
    show_error,
    show_json,
    show_table,
    successes,
)
from covey.wire.agents import Agents, Answer, Info, ListedAgent


@click.group()
def agent() -> None:
    """List, add, remove, query and set up agents."""


@agent.command("list")
@json_option
def list_agents(as_json: bool) -> None:
    """Show each agent, its program and what it can do.

    \b
      covey agent list
    """
    try:
        ctx = for_report()
    except UsageError:  # Outside a repository there are still the user's own.
        agents = _users_agents()
    else:
        agents = roster.roster(ctx.settings, ctx.place.home, ctx.env)
    if as_json:
        show_json(Agents(agents=agents))
        return
    rows = [
        (
            each.name + (" (default)" if each.default else ""),
            each.display_name or "",
            ", ".join(each.sources),
            " ".join(each.can),
            each.path or paint(f"{escaped(each.command[0])} is not installed", dim=True),
        )
        for each in agents
    ]
    show_table(("agent", "name", "source", "can", "program"), rows)


@agent.command()
@click.argument("name")
@click.argument("command", required=False)
@click.option("--display-name", metavar="TEXT", help="Its name in the pickers.")
@click.option("--extends", metavar="AGENT", help="Take all else from this agent.")
@click.option("--args", metavar="ARGS", help="Arguments for a new conversation.")
@click.option("--resume-args", metavar="ARGS", help="In their place, to resume one.")
@click.option("--prompt-args", metavar="ARGS", help="How it takes a prompt; names {prompt}.")
@click.option("--headless-args", metavar="ARGS", help="How it runs unattended; may be ''.")
@click.option("--ready-pattern", metavar="REGEX", help="Paste the prompt once this shows.")
@click.option("--env", multiple=True, metavar="NAME=VALUE", help="A variable for it. Repeatable.")
def add(name: str, command: str | None, env: Sequence[str], **flags: str | None) -> None:
    """Define an agent in your own config.

    COMMAND and ARGS are split as a shell would split them, and nothing in them is expanded.

    \b
      covey agent add mine my-agent --prompt-args '{prompt}' --headless-args=--batch
      covey agent add work --extends claude --env CLAUDE_CONFIG_DIR=$HOME/.claude-work
    """
    refuse_workers()
    table: Raw = {
        key: roster.words(value, f"--{key.replace('_', '-')}") if key.endswith("args") else value
        for key, value in flags.items()
        if value is not None
    }
    if not all(pair.find("=") > 0 for pair in env):
        raise UsageError("--env takes NAME=VALUE", "such as --env LOG_LEVEL=debug")
    if env:
        table["env"] = dict(pair.split("=", 1) for pair in env)
    roster.add_agent(os.environ, name, command, table)
    say(f"Added {name} to {user_config_path(os.environ)}.")
    added = next(each for each in _users_agents() if each.name == name)
    if "built-in" in added.sources:
        note(f"{name} is built in, and keeps what you did not set")
    if added.path is None:
        note(f"its program {added.command[0]} was not found")
    if "prompt" not in added.can:
        note("`covey start --prompt` needs its prompt_args or ready_pattern")


@agent.command()
@click.argument("name")
def remove(name: str) -> None:
    """Take an agent out of your own config.

    \b
      covey agent remove mine
    """
    refuse_workers()
    removed = roster.remove_agent(os.environ, name)
    say(f"Removed from {user_config_path(os.environ)}:")
    table = removed.table
    if isinstance(table, dict) and isinstance(table.get("env"), dict):  # It may hold a key.
        table = table | {"env": dict.fromkeys(table["env"], "…")}
    say(paint(tomlkit.dumps({"agents": {name: table}}).strip(), dim=True))
    if removed.still_built_in:
        note(f"the built-in {name} stays")
    if removed.was_default:
        note("it was your default_agent, which is now unset")


@agent.command()
@click.argument("name")
@click.argument("key", required=False)
@click.option("--refresh", is_flag=True, help="Ask again, and remember the answer.")
@click.option("--no-cache", is_flag=True, help="Ask again, and remember nothing.")
@json_option
def info(name: str, key: str | None, refresh: bool, no_cache: bool, as_json: bool) -> None:
    """Ask an agent for its version, its models and the like.

    Runs the commands of [agents.NAME.info], or only KEY.

    \b
      covey agent info claude version
    """
    if refresh and no_cache:
        raise UsageError("--refresh and --no-cache exclude each other", "give one of them")
    ctx = for_person(trusted=True)
    results = agent_info(ctx, name, key, "refresh" if refresh else "off" if no_cache else "use")
    answers = list(successes(results))
    if as_json:
        show_json(Info(agent=name, results=answers))
    else:
        for answer in answers:
            _show_answer(ctx, answer, titled=key is None)
    if any(answer.error for answer in answers):
        sys.exit(1)


@agent.command()
@click.argument("name")
@click.option("--undo", is_flag=True, help="Take out what was added, unless it has changed since.")
@click.option("--dry-run", "-n", is_flag=True, help="Only show the plan.")
@click.option("--yes", "-y", is_flag=True, help="Carry the plan out without asking.")
def setup(name: str, undo: bool, dry_run: bool, yes: bool) -> None:
    """Prepare an agent's own settings for this repository.

    Marks the folder as trusted, if you have run `covey trust`, and where the agent has allow
    rules, adds them for `git add`, `git commit` and the gates. Shows its plan first.

    \b
      covey agent setup claude --dry-run
    """
    ctx = for_person(trusted=not undo)
    steps = enrol.plan_undo(ctx, name) if undo else enrol.plan_setup(ctx, name)
    _show_plan(ctx, steps, undo=undo)
    changes = any(not step.left for step in steps)
    if not changes:
        say(f"There is nothing to {'undo' if undo else 'set up'} for {name}.")
    if dry_run:
        return
    if changes and not yes:
        if not on_terminal():
            raise UsageError("there is no terminal to ask on", "run it again with --yes")
        if not click.confirm("Make these changes?"):
            raise CoveyError("nothing was changed")
    if undo:
        enrol.undo_setup(ctx, name)
    else:
        enrol.set_up(ctx, name, steps)
    if changes:
        say("Undone." if undo else f"Done. `covey agent setup {name} --undo` takes it out again.")


def _users_agents() -> list[ListedAgent]:
    return roster.roster(roster.user_settings(os.environ), Path.home(), os.environ)


def _show_answer(ctx: Context, answer: Answer, *, titled: bool) -> None:
    if titled:
        age = f"from {ago(ctx.began - answer.time)} ago" if answer.cached else ""
        say(paint(answer.key, bold=True), *([paint(age, dim=True)] if age else []))
    if answer.models:
        show_table(("model", "description"), [(m.id, m.description) for m in answer.models])
    elif text := answer.stdout or ("" if answer.error else answer.stderr):
        say(text.rstrip("\r\n"))
    for warning in answer.warnings:
        note(f"{answer.key}: {warning}")
    if answer.error:
        cause = f"{answer.key}: {Path(answer.command[0]).name} {answer.error}"
        show_error(CoveyError(cause, answer.stderr.strip()[-2000:]))


def _show_plan(ctx: Context, steps: Sequence[enrol.Step], *, undo: bool) -> None:
    for file, group in groupby(steps, lambda step: step.entry.file):
        say(paint(escaped(os.path.realpath(enrol.file_of(ctx, file))), bold=True))
        for entry, left in group:
            key, value = Setting(entry.keys, None, False).key, json.dumps(entry.value)
            text = escaped(f"{key}{':' if entry.in_list else ' ='} {value}")
            if left:
                say(paint(f"    {text}", dim=True), f"(left: {left})")
            else:
                say(paint(f"  - {text}", "red") if undo else paint(f"  + {text}", "green"))
