"""git-paw's config."""

import re
from typing import Any

from covey.core.config.reading import Raw
from covey.core.importing.commands import builtin_for, over_builtin, split
from covey.core.importing.ledger import Keys, Ledger, Unfit, as_folder, at, keys, strings, text

_SAME = {
    "": "mouse worktree_placement",
    "layout": "border_affordances",
    "logging": "enabled",
    "worktree.env": "copy",
    "worktree.ports": "base stride vars",
    "worktree.hooks": "on_create on_remove",
    "specs": "dir type",
    "opsx": "role_gating",
    "broker": "enabled port bind wave_stall_minutes",
    "mcp": "name allow_repo_writes",
    "governance": "adr test_strategy security dod constitution readme docs",
    "supervisor": """enabled learnings auto_revert strict_branch_guard branch_refresh
        no_progress_window_seconds context_bloat_threshold_k
        blocked_on_supervisor_window_seconds""",
    "supervisor.conflict": "window_seconds warn_on_intent_overlap escalate_on_violation",
    "supervisor.correction": "on_exhausted escalate_after_cycles",
    "supervisor.escalation": "enabled timeout_seconds",
}
_GATES = {
    "format": ["fmt_check_command"],
    "lint": ["lint_command"],
    "build": ["build_command"],
    "test": ["test_command"],
    "docs": ["doc_build_command", "doc_tool_command"],
    "spec": ["spec_validate_command"],
    "security": ["security_audit_command"],
}
_RETIRED = "git-paw has retired it; allow commands in the agent's own settings"
_LEFT = {
    "docs_base_url": "agents get Covey's manual over MCP",
    "broker.watcher": "activity comes from agents' hooks and screens, not from file changes",
    "dashboard": "Covey's dashboard is not laid out in the config",
    "profiles": "define each as an agent that `extends` another",
    "supervisor.approval": "one `permissions` setting holds for all agents",
    "supervisor.auto_approve": _RETIRED,
    "supervisor.common_dev_allowlist": _RETIRED,
    "supervisor.correction.gate_tags": "every red gate goes back to its agent; there are no tags",
    "supervisor.learnings_config": "learnings are read from the event log, with nothing to flush",
    "supervisor.manual_approvals_log": "prompts and their answers are always in the event log",
    "supervisor.tell.mode": "`covey tell` has one path: it types only when the agent is idle",
    "supervisor.tell.inventory_max_age_seconds": "the list of tasks is never cached",
    "supervisor.verify_on_commit_nudge": "a supervised task is checked whenever it has committed",
}
_DEFAULT = "git-paw's default"

MARKS = frozenset(
    [
        "default_cli",
        "default_spec_cli",
        "clis",
        "presets",
        "supervisor",
        "worktree",
        "worktree_placement",
        "mouse",
        "layout",
        "logging",
        "specs",
        "opsx",
        "broker",
        "mcp",
        "governance",
        "dashboard",
        "docs_base_url",
        "profiles",
    ]
)


def translate(ledger: Ledger) -> None:
    _mention_replaced_tables(ledger)
    for path in ledger.entries("clis"):
        _cli(ledger, path)
    _choice(ledger, "default_cli", "default_agent", "it is used without a picker, too")
    _choice(ledger, "default_spec_cli", "default_spec_agent")
    _choice(ledger, "supervisor.cli", "supervisor.agent")
    for preset in ledger.entries("presets"):
        ledger.carry((*preset, "branches"))
        _choice(ledger, (*preset, "cli"), (*preset, "agent"))
    ledger.carry("branch_prefix", convert=as_folder)
    if ledger.get("broker.enabled") is False:
        ledger.carry("broker.enabled", note="without it there is no mail and no conflict radar")
    if ledger.around.users_own:
        ledger.leave("mcp.allow_repo_writes", "it counts only in a repository's config")
    for table, names in _SAME.items():
        ledger.keep_names(table, names)
    _supervisor(ledger)
    for key, reason in _LEFT.items():
        ledger.leave(key, reason)
    _defaults(ledger)


def _defaults(ledger: Ledger) -> None:
    # A repository's table replaces the user's whole, and so brings the defaults back.
    effective = ledger.around.inherited | ledger.values
    for source, target, value in (
        ("worktree_placement", "worktree_placement", "sibling"),
        ("branch_prefix", "branch_prefix", "spec/"),
        ("supervisor.agent_approval", "permissions", "auto"),
    ):
        if at(effective, source) is None:
            ledger.imply(target, value, _DEFAULT)
    specs = ledger.get("specs")
    if isinstance(specs, dict):
        if "type" not in specs:
            ledger.imply("specs.type", "openspec", _DEFAULT)
        if "dir" not in specs and specs.get("type") in (None, "openspec", "markdown"):
            ledger.imply("specs.dir", "specs", _DEFAULT)
    chosen = at(ledger.around.settings, "gates.judges")
    if ledger.get("supervisor.enabled") is True and chosen is None:
        judges = ["review", "audit", "spec", "docs"]
        ledger.imply("gates.judges", judges, "what git-paw's supervisor audits")


def _mention_replaced_tables(ledger: Ledger) -> None:
    for table, inherited in ledger.around.inherited.items():
        own = ledger.values.get(table)
        merged = table in ("clis", "presets", "governance", "mcp")
        if merged or not (isinstance(own, dict) and isinstance(inherited, dict)):
            continue
        if hidden := sorted(inherited.keys() - own.keys() - {"agent_approval"}):
            ledger.notes.append(
                f"[{table}] hid {', '.join(hidden)} of your own git-paw config; "
                "Covey merges key by key, so once imported they count here too"
            )


def _supervisor(ledger: Ledger) -> None:
    full = ledger.get("supervisor.agent_approval") == "full-auto"
    note = "it turns the sandbox on, unless sandbox.enabled = false" if full else ""
    ledger.carry("supervisor.agent_approval", "permissions", note=note)
    for gate, names in _GATES.items():
        sources: list[Keys] = []
        for source in (("supervisor", name) for name in names):
            if (command := ledger.get(source)) in ("", "(not configured)"):
                ledger.leave(source, "it names no command, so there is no such gate")
            elif command is not None:
                sources.append(source)
        if commands := [ledger.get(source) for source in sources]:
            ledger.put(sources, ("gates", gate), commands if commands[1:] else commands[0])

    loop: Keys = ("supervisor", "correction", "auto_loopback")
    cycles: Keys = ("supervisor", "correction", "max_cycles")
    rounds = ledger.get(cycles)
    if ledger.get(loop) is False:
        ledger.put([loop], "go.fix_rounds", 0, "`covey go` then makes no fix round either")
        ledger.leave(cycles, "it does nothing while auto_loopback is off")
    elif ledger.get(loop) is True and rounds is None:
        ledger.put([loop], "go.fix_rounds", 5, "git-paw's default for max_cycles")
    elif ledger.get(loop) is True:
        ledger.put([loop, cycles], "go.fix_rounds", rounds)
    else:
        ledger.leave(loop, "it should be true or false")
        ledger.carry(cycles, "go.fix_rounds")


def _choice(ledger: Ledger, source: Keys | str, target: Keys | str, note: str = "") -> None:
    """git-paw runs a name that nothing defines as the program of that name."""
    around = ledger.around

    def agent(value: Any) -> str:
        name = text(value)
        tables = (ledger.get("clis"), around.inherited.get("clis"), around.settings.get("agents"))
        if name in around.builtin or any(at(table, (name,)) for table in tables):
            return name
        if known := builtin_for(name, around.builtin):
            return known
        if name and not any(each.target == ("agents", name, "command") for each in ledger.carried):
            ledger.imply(("agents", name, "command"), name, "git-paw runs it by its name")
        return name

    ledger.carry(source, target, agent, note)


def _cli(ledger: Ledger, source: Keys) -> None:
    name, builtin = source[-1], ledger.around.builtin
    agent = ("agents", name)
    kin = name if name in builtin else builtin_for(ledger.get((*source, "command")), builtin)

    def carry(key: str, target: str = "", *how: Any) -> None:
        ledger.carry((*source, *keys(key)), (*agent, *keys(target or key)), *how)

    unprompted = "" if kin else "to take a prompt it needs prompt_args or ready_pattern"
    ledger.carry((*source, "command"), (*agent, "command"), note=unprompted)
    if kin and kin != name:
        note = f"so it gets {kin}'s status reports, resuming and permission flags"
        ledger.imply((*agent, "extends"), kin, note)
    for key in ("display_name", "submit_delay_ms", "mcp"):
        carry(key)
    own = ledger.get(source)
    if not kin and at(own, "command") is not None and at(own, "submit_delay_ms") is None:
        ledger.imply((*agent, "submit_delay_ms"), 1500, _DEFAULT)
    carry("session_id_args", "args", _session_args)
    carry("resume_args", "", _session_args)
    carry("headless_args", "", lambda line: _headless_args(line, builtin[kin] if kin else None))
    for level in ("manual", "auto", "full-auto"):
        carry(f"approval_args.{level}", f"permission_args.{level}", split)
    carry("prompt_profile.approval_markers", "screen.waiting", _near_the_end)
    ledger.leave(
        (*source, "prompt_profile"),
        "say it as a regular expression, in `screen` or `ready_pattern`",
    )
    ledger.leave((*source, "settings_path"), "git-paw itself ignores it")
    ledger.leave((*source, "sandbox"), f"set what it needs in [agents.{name}.sandbox]")


def _session_args(line: Any) -> list[str]:
    return [word.replace("{{SESSION_ID}}", "{agent_session_id}") for word in split(line, ())]


def _headless_args(line: Any, kin: Raw | None) -> list[str]:
    return over_builtin(split(line, ()), kin) if kin else split(line, ())


def _near_the_end(markers: Any) -> str:
    """Higher up the screen, it is a prompt that was answered."""
    if not (found := [re.escape(marker) for marker in strings(markers) if marker]):
        raise Unfit("it names no marker")
    return rf"(?i)({'|'.join(found)}).*(\n.*){{0,8}}\Z"
