import re
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from covey.agents.catalog import builtin
from covey.core.config.reading import Layer, combine
from covey.core.errors import UsageError
from covey.core.importing.ledger import Surroundings
from covey.core.importing.translation import nested, tool_of, translate

BUILTIN = builtin()
AGENTS = combine([BUILTIN]).agents

GIT_PAW = """
default_cli = "tinker"
default_spec_cli = "cursor-agent"
branch_prefix = "story"
docs_base_url = "https://docs.example.com"
mouse = false
worktree_placement = "child"
layout.border_affordances = false
logging.enabled = true
specs = { dir = "plans", type = "markdown" }
opsx.role_gating = "block"
mcp = { name = "bakery", allow_repo_writes = true }
presets.ovens = { branches = ["oven/a", "oven/b"], cli = "droid" }
profiles.cheap.cli = "tinker"
dashboard.show_message_log = true
dashboard.broker_log = { max_messages = 9, default_visible = false, height_lines = 7 }

[worktree]
env.copy = [".secrets"]
ports = { base = 8100, stride = 4, vars = ["WEB", "DB"] }
hooks = { on_create = "mk {worktree_id}", on_remove = "rm-db '{worktree_path}'" }

[broker]
enabled = true
port = 7001
bind = "localhost"
wave_stall_minutes = 12
watcher.republish_working_ttl_seconds = 9

[governance]
adr = "a"
test_strategy = "b"
security = "c"
dod = "d"
constitution = ""
readme = "f"
docs = "g"

[clis.tinker]
command = "/opt/my tools/tinker"
display_name = "Tinkerer"
settings_path = "~/t.json"
approval_args = { manual = "--ask", auto = "--mode 'edit only'", full-auto = "--all" }
session_id_args = "--id={{SESSION_ID}} --format {name}"
resume_args = "again {{SESSION_ID}}"
headless_args = "once --quiet"
mcp = false
sandbox = true
prompt_profile = { approval_markers = ["go on? [y/n]"], other_markers = ["x"] }

[clis.work]
command = "claude"
submit_delay_ms = 40
headless_args = "-p --max-turns 3"

[supervisor]
enabled = true
cli = "work"
test_command = "make test"
lint_command = "make lint"
build_command = "(not configured)"
fmt_check_command = "make fmt"
doc_build_command = "make book"
doc_tool_command = "make api"
spec_validate_command = "validate {{CHANGE_ID}}"
security_audit_command = "make audit"
agent_approval = "manual"
approval = "auto"
verify_on_commit_nudge = false
strict_branch_guard = false
manual_approvals_log = false
no_progress_window_seconds = 11
context_bloat_threshold_k = 12
blocked_on_supervisor_window_seconds = 13
branch_refresh = true
auto_revert = true
learnings = false
auto_approve = { enabled = false, safe_commands = ["ls"] }
common_dev_allowlist.stacks = ["go"]
conflict = { window_seconds = 5, warn_on_intent_overlap = false, escalate_on_violation = false }
escalation = { enabled = false, timeout_seconds = 77 }
tell = { mode = "send-keys", inventory_max_age_seconds = 1 }
learnings_config = { flush_interval_seconds = 2, broker_publish = "force_off" }

[supervisor.correction]
auto_loopback = true
max_cycles = 7
on_exhausted = "abandon"
escalate_after_cycles = 2
gate_tags = ["scope"]
"""

PULSE = """
mode = "off"
cap = 6
agent = "claude:2, codex:1,bot"
workers = "fixed"
item_flow = "phases"
agent_timeout = 45
base_branch = "trunk"
verify = "cargo test"
setup = "cargo fetch"
setup_timeout = 2.5
repo = "acme/bakery"
ids_since = "abc123"
spec_branch = "s/{n}"
protected = ["ops/"]
stack = "rust"
reachability_check = "./reach.sh"
worker_permissions = "person"
parallel = 2
map_autostart = true
go_autostart = true
plan_approval = "auto"
spec_tests."it/*.rs" = { run = "t {files}", localhost = true }
audit.supply_chain = { build_command = "mk", artifacts = ["out/a"], registry_hosts = ["r.example"] }

[agents]
claude = "claude --settings {settings} --output-format=json -p {prompt}"
codex = "nice codex exec {prompt}"
bot = "bot --style '{terse} one' --task={prompt}"
careful = "claude -p --permission-mode plan --output-format json --model opus {prompt}"
old = "claude -p --allowedTools {allow} {prompt}"
blank = ""
"""

GRAITH = """
default_agent = "helper"
github_username = "octo"
branch_prefix = "{username}/wip"
agent_prompt = "Be brief."
fetch_on_create = false
data_dir = "~/g"
allowed_repo_paths = ["~/src"]
agent_info.cache_ttl = "5m"
delete.retention = "7d"
headless.experimental = true
input = { mouse_wheel_policy = "always", bindings.mouse_wheel_up = "none" }
keybindings.prefix = "ctrl+a"
notifications.enabled = true
orchestrator.enabled = true
remote.enabled = false
pr_watch.enabled = true
messages.max_age = "1d"
trigger = [{ name = "nightly" }]
repos = [{ path = "~/src/a", includes = ["~/src/b"], singleton = true, allow_concurrent = false }]

[sandbox]
enabled = true
backend = "nono"
command = "nono"
signal_mode = "isolated"
features = ["ssh"]
read_dirs = ["~/r"]
write_dirs = ["~/w"]
read_files = ["~/rf"]
write_files = ["~/wf"]
network = { block = false, allow_domains = ["example.com"] }

[agents.helper]
command = "helper"
args = ["--as", "{username}"]
resume_args = ["--back", "{agent_session_id}"]
fork_args = ["--copy", "{fork_source_agent_session_id}"]
non_interactive_args = ["--yes"]
add_dir_args = ["--also={dir}"]
headless_args = ["--batch"]
option_args = [{ when = "model", args = ["-m", "{model}"] }]
env = { LEVEL = "3", "A.B" = "c" }
idle_timeout = "90m"
inject_prompt = false
prompt_injection = "cursor_rules"
pre_trust_workspace = false
validate_model = "helper models"
info = { version = ["-V"], model = { args = ["models"], format = "lines", cache_ttl = "0" } }
input.mouse_wheel_policy = "off"
sandbox.disabled = true

[agents.claude]
idle_timeout = ""
headless_capable = true
headless_args = ["-p", "--input-format", "stream-json", "--max-turns", "9"]
sandbox.write_dirs = ["~/notes"]

[agents.codex]
non_interactive_args = ["--ask-for-approval", "never"]
option_args = [{ when = "web_search", args = ["--search"] }]
"""
FILES = {"git-paw": GIT_PAW, "Pulse": PULSE, "graith": GRAITH}


def imported(tool, text, inherited="", has_remote=False, users_own=False):
    values = tomllib.loads(text) if isinstance(text, str) else text
    around = Surroundings(
        BUILTIN.values["agents"], {}, tomllib.loads(inherited), has_remote, users_own
    )
    found = translate(tool, values, around, [BUILTIN])
    settled = {key for each in found.carried for key in each.sources} | dict(found.left).keys()
    for leaf in leaves(values):
        assert any(leaf[:size] in settled for size in range(len(leaf) + 1)), leaf
    config = combine([BUILTIN, Layer("imported", nested(found.carried))])
    return config, {".".join(key): reason for key, reason in found.left}


def leaves(value, path=()):
    if not isinstance(value, dict):
        return [path]
    return [leaf for key, inner in value.items() for leaf in leaves(inner, (*path, key))]


@pytest.mark.parametrize("tool", FILES)
def test_every_key_has_a_rule_and_the_content_tells_the_tool(tool):
    assert tool_of(Layer("x", tomllib.loads(FILES[tool]))) == tool
    reasons = imported(tool, FILES[tool])[1]
    assert not {k: why for k, why in reasons.items() if "no such setting" in why or "refuse" in why}


def test_a_file_that_could_be_anyones_is_not_guessed_at():
    with pytest.raises(UsageError, match="say so with --from"):
        tool_of(Layer("x", {"colour": "red"}))


def test_git_paw_keeps_its_meaning():
    config, left = imported("git-paw", GIT_PAW)
    assert (config.default_agent, config.default_spec_agent) == ("tinker", "cursor")
    assert (config.branch_prefix, config.permissions) == ("story/", "manual")
    assert dict(config.gates.commands).keys() == {
        "format",
        "lint",
        "test",
        "docs",
        "spec",
        "security",
    }
    assert config.gates.docs == ("make book", "make api")
    assert config.gates.judges == ("review", "audit", "spec", "docs")
    assert (config.go.fix_rounds, config.supervisor.agent) == (7, "work")
    assert config.agents[config.presets["ovens"].agent].command == "droid"
    tinker, work = config.agents["tinker"], config.agents["work"]
    assert tinker.program == ("/opt/my tools/tinker",)
    assert tinker.args == ("--id={agent_session_id}", "--format", "{{name}}")
    assert tinker.permission_args["auto"] == ("--mode", "edit only")
    assert (tinker.submit_delay_ms, work.submit_delay_ms) == (1500, 40)
    assert work.headless_args == (*AGENTS["claude"].headless_args, "--max-turns", "3")
    assert {key.split(".")[0] for key in left} == {
        *("docs_base_url", "profiles", "dashboard", "broker", "clis", "supervisor")
    }


def test_only_a_repository_can_allow_writes_to_itself():
    assert imported("git-paw", GIT_PAW)[0].mcp.allow_repo_writes
    assert not imported("git-paw", GIT_PAW, users_own=True)[0].mcp.allow_repo_writes


def test_an_approval_marker_counts_only_near_the_end_of_the_screen():
    tinker = imported("git-paw", GIT_PAW)[0].agents["tinker"]
    waiting = re.compile(tinker.screen.waiting)
    assert waiting.search("rm x\nGo on? [y/n]\n")
    assert not waiting.search("go on? [y/n]" + "\nworking" * 20)


def test_what_a_git_paw_file_leaves_unsaid_gets_git_paws_default():
    config, _ = imported("git-paw", "[specs]\n[supervisor.correction]\nauto_loopback = true")
    assert (config.worktree_placement, config.branch_prefix) == ("sibling", "spec/")
    assert (config.permissions, config.go.fix_rounds) == ("auto", 5)
    assert (config.specs.type, config.specs.dir) == ("openspec", "specs")


def test_a_repositorys_table_hides_the_users_whole_as_in_git_paw():
    own = 'worktree_placement = "child"\nsupervisor.agent_approval = "full-auto"'
    config, _ = imported("git-paw", "mouse = true", own)
    assert (config.worktree_placement, config.permissions) == ("child", None)
    assert imported("git-paw", "supervisor.enabled = false", own)[0].permissions == "auto"


def test_pulse_keeps_its_meaning():
    config, left = imported("Pulse", PULSE, has_remote=True)
    assert config.go.caps(6) == {"claude": 2, "codex-pulse": 1, "bot": 6}
    assert (config.go.jobs, config.go.flow, config.go.workers) == (6, "phases", "fixed")
    assert (config.go.timeout, config.gates.timeout) == (2700, 2700)
    assert (config.worktree.setup_timeout, config.go.fix_rounds) == (150, 1)
    assert (config.gates.test, config.land.via) == ("cargo test", "push")
    assert config.spec_tests["it/*.rs"].localhost
    agents = config.agents
    assert (agents["claude"], agents["codex"]) == (AGENTS["claude"], AGENTS["codex"])
    assert agents["codex-pulse"].headless_args == ("codex", "exec", "{prompt}")
    assert agents["bot"].headless_args == ("--style", "{{terse}} one", "--task={prompt}")
    assert agents["careful"].headless_args[-4:] == ("--permission-mode", "plan", "--model", "opus")
    assert (agents["careful"].dialect, agents["careful"].permission_args["auto"]) == ("claude", ())
    assert "{allow}" in left["agents.old"] and "empty" in left["agents.blank"]


def test_what_a_pulse_file_leaves_unsaid_or_gets_wrong_is_read_as_pulse_reads_it():
    config, _ = imported("Pulse", 'spec_tests."t/*".run = "t {files}"')
    assert (config.go.agents, config.go.flow, config.land.via) == ("claude", "goal", "local")
    config, _ = imported("Pulse", 'item_flow = "gaol"\nworkers = "all"')
    assert (config.go.flow, config.go.workers) == ("phases", "session")


def test_graith_keeps_its_meaning():
    config, left = imported("graith", GRAITH)
    assert (config.branch_prefix, config.mouse) == ("octo/wip/", False)
    assert (config.worktree.retention, config.agent_info.cache_ttl) == (7 * 86400, 300)
    assert config.repos[0].singleton and config.sandbox.network.allow_domains
    helper, claude, codex = (config.agents[name] for name in ("helper", "claude", "codex"))
    assert (helper.args, helper.prompt_args) == (("--as", "octo"), ("{prompt}",))
    assert not helper.runs_headless and helper.sandbox.disabled
    assert helper.env == {"LEVEL": "3", "A.B": "c"}
    assert claude.headless_args == (*AGENTS["claude"].headless_args, "--max-turns", "9")
    assert claude.sandbox.write_dirs == ("~/.claude", "~/notes")
    in_panes = [group.args for group in codex.option_args if group.headless is False]
    assert in_panes == [("--search",), ("--ask-for-approval", "never")]
    assert not codex.non_interactive_args and "input.mouse_wheel_policy" in left


def test_a_bad_value_or_a_misspelt_key_is_listed_and_the_rest_carried():
    config, left = imported(
        "git-paw",
        """
        mouse = "yes"
        presets = 3
        supervisor = { test_comand = "x", lint_command = "lint" }
        worktree.ports = { vars = ["P"], base = 9000, stride = -1 }
        clis.a = { approval_args.auto = "'open", display_name = "A", command = "a" }
        """,
    )
    assert (config.gates.lint, config.worktree.ports.vars) == ("lint", ("P",))
    assert config.agents["a"].display_name == "A"
    assert "did you mean test_command?" in left.pop("supervisor.test_comand")
    assert left.keys() == {"mouse", "presets", "worktree.ports.stride", "clis.a.approval_args.auto"}


@settings(max_examples=60)
@given(st.data())
def test_a_value_of_any_type_anywhere_is_accounted_for(data):
    tool = data.draw(st.sampled_from(list(FILES)))
    table = values = tomllib.loads(FILES[tool])
    leaf = data.draw(st.sampled_from(leaves(values)))
    *path, last = leaf[: data.draw(st.integers(1, len(leaf)))]
    for key in path:
        table = table[key]
    table[last] = data.draw(st.sampled_from(["", "'", 0, -1.5, True, [], [1], [{}], {}, {"x": 1}]))
    imported(tool, values)
