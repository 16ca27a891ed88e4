"""graith's config."""

from collections.abc import Collection
from functools import partial
from typing import Any

from covey.core.config.reading import Raw
from covey.core.config.sandbox import GRANTS
from covey.core.importing.commands import builtin_for, over_builtin, without_pair
from covey.core.importing.ledger import Keys, Ledger, Left, Unfit, as_folder, strings

_AGENT = "command inject_prompt pre_trust_workspace validate_model"
_ARGUMENTS = ("args", "resume_args", "fork_args", "add_dir_args")
_WHEEL = ("input", "mouse_wheel_policy")
_ONE_SANDBOX = "Covey has one sandbox: bubblewrap on Linux, Seatbelt on macOS"
_TMUX = "workers run in tmux, with your own keys and status line"
_LEFT = {
    "headless": "headless work needs no switch",
    "fetch_on_create": "Covey fetches first where it lands on a remote (land.via)",
    "data_dir": "state is under XDG_STATE_HOME, and worktrees follow worktree_placement",
    "allowed_repo_paths": "each repository is allowed by `covey trust`",
    "approvals": "Covey answers no permission prompt; they wait in the inbox",
    "mcp_servers": "keep them in the agent's own settings",
    "messages": "mail has no limits to set",
    "notifications": "what needs you is in `covey inbox` and `covey events --follow`",
    "orchestrator": "your own agent directs the others, through `covey mcp`",
    "pr_watch": "Covey does not watch pull requests",
    "remote": "Covey has no remote attach; use SSH",
    "trigger": "Covey has no triggers; run `covey go` from cron or CI",
    **dict.fromkeys(("input", "keybindings", "status_bar"), _TMUX),
    **dict.fromkeys(("scenario", "sessions"), "use [presets], or `covey task add --needs`"),
}
_DEFAULT = "graith's default"

MARKS = frozenset(
    ["default_agent", "github_username", "agent_prompt", "agent_info", "sandbox", "repos", "delete"]
).union(_LEFT)


def translate(ledger: Ledger) -> None:
    ledger.keep_names("", "default_agent agent_prompt")
    ledger.keep_names("agent_info", "cache_ttl")
    ledger.carry("delete.retention", "worktree.retention")
    ledger.carry("repos", convert=lambda repos: _repos(ledger, repos))
    _branch_prefix(ledger)
    _mouse(ledger)
    _sandbox(ledger, ("sandbox",), {})
    for path in ledger.entries("agents"):
        _agent(ledger, path)
    for key, reason in _LEFT.items():
        ledger.leave(key, reason)
    if ledger.get("default_agent") is None:
        ledger.imply("default_agent", "claude", _DEFAULT)


def _named(ledger: Ledger, template: str) -> str:
    """In Covey {username} is the login name."""
    name = ledger.get("github_username")
    return template.replace("{username}", name) if name and isinstance(name, str) else template


def _branch_prefix(ledger: Ledger) -> None:
    if ledger.get("branch_prefix") is None:
        ledger.imply("branch_prefix", _named(ledger, "{username}/graith/"), _DEFAULT)
    ledger.carry("branch_prefix", convert=lambda prefix: _named(ledger, as_folder(prefix)))
    ledger.leave("github_username", "no setting of its own: it is filled in for {username}")


def _mouse(ledger: Ledger) -> None:
    paths = [_WHEEL, *((*agent, *_WHEEL) for agent in ledger.entries("agents"))]
    on = [path for path in paths if ledger.get(path) == "respect_terminal_modes"]
    off = [path for path in paths if ledger.get(path) == "off"]
    if on or off:
        ledger.put(on or off, "mouse", bool(on))
    for path in paths:
        if path in off:
            ledger.leave(path, "`mouse` holds for all agents, and another of them wants it")
        ledger.leave(path, "Covey never takes the wheel from an agent that asks for it")


def _repos(ledger: Ledger, repos: Any) -> list[Raw]:
    return _tables(ledger, ("repos",), repos, ("path", "includes", "singleton", "allow_concurrent"))


def _tables(ledger: Ledger, source: Keys, tables: Any, known: Collection[str]) -> list[Raw]:
    if not isinstance(tables, list) or not all(isinstance(each, dict) for each in tables):
        raise Unfit("it should be a list of tables")
    for key in dict.fromkeys(key for table in tables for key in table if key not in known):
        ledger.left.append(Left((*source, key), "Covey knows no such setting of graith"))
    return [{key: value for key, value in table.items() if key in known} for table in tables]


def _sandbox(ledger: Ledger, table: Keys, needed: Raw) -> None:
    """A list replaces the built-in agent's, which holds its login, so that is written in too."""
    ledger.keep_names(table, "enabled features" + (" disabled" if table[1:] else ""))
    for key in GRANTS:
        ledger.carry((*table, key), None, partial(_joined, needed.get(key, [])))
    ledger.carry((*table, "network", "block"))
    domains = (*table, "network", "allow_domains")
    refused = "Covey cannot enforce it, and starts no sandboxed agent until you remove it"
    ledger.carry(domains, note=refused if ledger.get(domains) else "")
    ledger.leave((*table, "backend"), _ONE_SANDBOX)
    ledger.leave((*table, "command"), _ONE_SANDBOX)
    ledger.leave((*table, "signal_mode"), 'the feature "process-control" allows signals')


def _joined(own: list[str], paths: Any) -> list[str]:
    return list(dict.fromkeys(own + strings(paths)))


def _agent(ledger: Ledger, agent: Keys) -> None:
    name, builtin = agent[-1], ledger.around.builtin
    command = ledger.get((*agent, "command"))
    kin_name = name if name in builtin else builtin_for(command, builtin)
    kin = builtin[kin_name] if kin_name else {}
    ledger.keep_names(agent, _AGENT)
    if kin_name and kin_name != name:
        ledger.imply((*agent, "extends"), kin_name, f"so it gets {kin_name}'s status reports")
    elif command is not None and not kin:
        ledger.imply((*agent, "prompt_args"), ["{prompt}"], "graith puts the prompt last")
    for key in _ARGUMENTS:
        ledger.carry((*agent, key), None, lambda args: _arguments(ledger, args))
    for key in ("idle_timeout", "prompt_injection"):
        if ledger.get((*agent, key)) == "":
            ledger.leave((*agent, key), "empty means the default, in Covey too")
        ledger.carry((*agent, key))
    for variable in ledger.entries((*agent, "env")):
        ledger.carry(variable)
    for probe in ledger.entries((*agent, "info")):
        if isinstance(ledger.get(probe), dict):
            ledger.keep_names(probe, "args format cache_ttl")
        else:
            ledger.carry(probe)
    _options(ledger, agent, kin)
    _headless(ledger, agent, kin)
    _sandbox(ledger, (*agent, "sandbox"), kin.get("sandbox", {}))
    ledger.leave((*agent, "input"), _TMUX)
    ledger.leave((*agent, "mcp_servers"), _LEFT["mcp_servers"])


def _arguments(ledger: Ledger, args: Any) -> list[str]:
    return [_named(ledger, arg) for arg in strings(args)]


def _options(ledger: Ledger, agent: Keys, kin: Raw) -> None:
    options, always = (*agent, "option_args"), (*agent, "non_interactive_args")

    def groups(value: Any) -> list[Raw]:
        return _tables(ledger, options, value, ("when", "args"))

    if not kin or kin["headless_args"][0].startswith("-"):
        ledger.carry(options, None, groups)
        ledger.carry(always, None, lambda args: _arguments(ledger, args))
        return
    # Headless it runs a subcommand, which graith never did, and which may reject these flags.
    note = "for panes only, since its headless command takes other flags"
    sources, own = [], kin.get("option_args", [])
    try:
        if (given := ledger.get(options)) is not None:
            sources.append(options)
            own = [group | {"headless": True} for group in own if group.get("headless", True)]
            own += [group | {"headless": False} for group in groups(given)]
        if flags := ledger.get(always):
            sources.append(always)
            own = [*own, {"args": _arguments(ledger, flags), "headless": False}]
    except Unfit as problem:
        for source in (options, always):
            ledger.leave(source, f"{sources[-1][-1]}: {problem}")
        return
    if sources:
        ledger.put(sources, options, own, note)
    ledger.carry(always)


def _headless(ledger: Ledger, agent: Keys, kin: Raw) -> None:
    args, capable = (*agent, "headless_args"), (*agent, "headless_capable")

    def one_way(words: Any) -> list[str]:
        """graith talks to it in JSON on stdin, where Covey gives it the prompt as text."""
        words = without_pair(_arguments(ledger, words), "--input-format", "stream-json")
        return over_builtin(words, kin) if kin else words

    if kin:
        ledger.leave(capable, "Covey runs this agent headless in its own way, when you ask it to")
    elif ledger.get(capable) is None and ledger.get(args) is not None:
        ledger.imply(capable, False, _DEFAULT)
    elif ledger.get(capable) is True and ledger.get(args) is None:
        ledger.imply(args, [], "without it, an agent cannot run headless")
    ledger.carry(capable)
    ledger.carry(args, None, one_way)
