"""Pulse's config, which its predecessor's also is."""

import re
from typing import Any

from covey.core.config.reading import Raw
from covey.core.importing.commands import builtin_for, over_builtin, split, without_pair
from covey.core.importing.ledger import Keys, Ledger, Unfit, strings, text

_RETIRED = "Pulse has retired it"
_LEFT = {
    "mode": "Covey puts no hook in your own sessions, so there is nothing to switch",
    "repo": "Covey goes by the remote that the base branch tracks",
    "ids_since": "Covey does not number specs",
    "spec_branch": "a spec and its work share one branch",
    "worker_permissions": f"{_RETIRED}; see `permissions`",
    **dict.fromkeys(("parallel", "map_autostart", "go_autostart", "plan_approval"), _RETIRED),
}
_RESERVED = ("allow", "mode", "settings", "gitdir")
_DEFAULT = "Pulse's default"

MARKS = frozenset(
    [
        "cap",
        "agent",
        "workers",
        "item_flow",
        "agent_timeout",
        "base_branch",
        "verify",
        "setup",
        "setup_timeout",
        "protected",
        "spec_tests",
        "audit",
        "stack",
        "reachability_check",
    ]
).union(_LEFT)


def translate(ledger: Ledger) -> None:
    renamed = {path[-1]: _template(ledger, path) for path in ledger.entries("agents")}

    def pool(value: Any) -> str:
        return re.sub(r"(?<![:\w])[\w.-]+", lambda n: renamed.get(n[0], n[0]), text(value))

    ledger.carry("agent", "go.agents", pool)
    ledger.carry("cap", "go.jobs")
    _one_of(ledger, "workers", "go.workers", "fixed", otherwise="session")
    _one_of(ledger, "item_flow", "go.flow", "goal", otherwise="phases")
    ledger.carry("agent_timeout", "go.timeout", _minutes)
    if ledger.carried and (last := ledger.carried[-1]).target == ("go", "timeout"):
        ledger.put(list(last.sources), "gates.timeout", last.value)
    ledger.carry("verify", "gates.test")
    ledger.carry("setup", "worktree.setup")
    ledger.carry("setup_timeout", "worktree.setup_timeout", _minutes)
    ledger.carry("protected", "gates.protected", strings, "a change there always waits for you")
    ledger.carry("reachability_check", note="it runs as a gate")
    ledger.keep_names("", "base_branch stack")
    ledger.keep_names("audit.supply_chain", "build_command artifacts registry_hosts")
    for pattern in ledger.entries("spec_tests"):
        ledger.keep_names(pattern, "run localhost")
    for key, reason in _LEFT.items():
        ledger.leave(key, reason)

    if ledger.get("agent") is None:
        ledger.imply("go.agents", pool("claude"), _DEFAULT)
    if ledger.get("item_flow") is None and ledger.entries("spec_tests"):
        ledger.imply("go.flow", "goal", _DEFAULT)
    ledger.imply("go.fix_rounds", 1, "an item of Pulse's has one")
    ledger.imply("specs.type", "markdown", "Pulse's format")
    ledger.imply("specs.dir", "_devprocess/requirements", "where Pulse keeps them")
    if ledger.around.has_remote:
        ledger.imply("land.via", "push", "Pulse integrates on the remote")


def _minutes(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value < 1e6:
        raise Unfit("it should be a number of minutes")
    return f"{value:g}m"


def _one_of(ledger: Ledger, source: str, target: str, word: str, *, otherwise: str) -> None:
    odd = ledger.get(source) not in (word, otherwise)
    note = "as Pulse reads a value that it does not know" if odd else ""
    ledger.carry(source, target, lambda value: word if value == word else otherwise, note)


def _template(ledger: Ledger, source: Keys) -> str:
    """Returns the agent's name in Covey."""
    name, builtin = source[-1], ledger.around.builtin
    try:
        program, words, kin = _parsed(ledger.get(source), builtin)
    except Unfit as problem:
        instead = f"; Covey's own {name} is used" if name in builtin else ""
        ledger.leave(source, f"{problem}{instead}")
        return name
    if name in builtin and kin != name:
        name = f"{name}-pulse"  # Else this program would get the built-in agent's flags.
    agent = ("agents", name)
    if kin is None:
        ledger.put([source], (*agent, "command"), program)
        ledger.put([source], (*agent, "headless_args"), words)
        return name
    if kin != name:
        ledger.put([source], (*agent, "extends"), kin)
    if program != builtin[kin]["command"]:
        ledger.put([source], (*agent, "command"), program)
    note = "Covey's own --settings replaces this one" if "--settings" in words else ""
    ledger.put([source], (*agent, "headless_args"), over_builtin(words, builtin[kin]), note)
    levels = builtin[kin].get("permission_args", {}).values()
    flags = {word for args in levels for word in args if word.startswith("--")}
    if flags & {word.partition("=")[0] for word in words}:
        ledger.put([source], (*agent, "permission_args", "auto"), [], "the template sets its own")
    return name


def _parsed(template: Any, builtin: dict[str, Raw]) -> tuple[str, list[str], str | None]:
    if not (line := split(template)):
        raise Unfit("it is empty")
    kin = builtin_for(line[0], builtin)
    words = split(template, ("prompt", *_RESERVED))[1:]
    if kin is not None:
        words = without_pair(words, "--settings", "{settings}")
    for name in _RESERVED:
        if any(f"{{{name}}}" in word for word in words):
            raise Unfit(f"only Pulse could fill in {{{name}}}")
    return line[0], words, kin
