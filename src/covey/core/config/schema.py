"""Every setting, with its type and its default."""

from typing import Annotated, Literal

from msgspec import Meta

from covey.core.config.agent import Agent
from covey.core.config.broker import BrokerSettings, Mcp
from covey.core.config.flows import Runner
from covey.core.config.go import Correction, Escalation, Go
from covey.core.config.judges import Audit, Governance, Judge
from covey.core.config.sandbox import Sandbox
from covey.core.config.specs import Opsx, Specs
from covey.core.config.values import PLAIN, Duration, Natural, Permissions, Positive, Table, Text
from covey.core.config.worktree import Worktree

Commands = Text | tuple[Text, ...]

GATES = ("format", "lint", "build", "test", "docs", "spec", "security")
"""In the order in which they run: the quick ones first."""


class Gates(Table, frozen=True):
    format: Commands = ()
    lint: Commands = ()
    build: Commands = ()
    test: Commands = ()
    docs: Commands = ()
    spec: Commands = ()
    security: Commands = ()
    jobs: Annotated[Positive, PLAIN] = 1
    timeout: Annotated[Duration, PLAIN] = Duration(60 * 60)
    judges: tuple[Judge, ...] = ("review", "audit")
    judge_agent: Text | None = None
    retries: Natural = 0
    keep: tuple[str, ...] = ()
    protected: tuple[str, ...] = ()

    @property
    def commands(self) -> list[tuple[str, str]]:
        """(gate, command) in running order."""
        settings = ((gate, getattr(self, gate)) for gate in GATES)
        return [
            (gate, command)
            for gate, value in settings
            for command in ([value] if isinstance(value, str) else value)
        ]


class Land(Table, frozen=True):
    via: Literal["local", "push"] = "local"
    style: Annotated[Literal["merge", "squash"], PLAIN] = "merge"
    reapprove: bool = False


class Layout(Table, frozen=True):
    border_affordances: bool = True
    panes_per_window: Positive = 4


class Logging(Table, frozen=True):
    enabled: bool = False
    max_megabytes: Positive = 10


class Preset(Table, frozen=True):
    branches: Annotated[tuple[Text, ...], Meta(min_length=1)]
    agent: Text | None = None
    prompt: Text | None = None


class Repo(Table, frozen=True):
    path: Text = "."
    includes: tuple[Text, ...] = ()
    singleton: bool = False
    allow_concurrent: bool = False

    def __post_init__(self) -> None:
        if self.singleton and self.allow_concurrent:
            raise ValueError("singleton and allow_concurrent exclude each other")


class Conflict(Table, frozen=True):
    window_seconds: Natural = 120
    warn_on_intent_overlap: bool = True
    escalate_on_violation: bool = True


class Supervisor(Table, frozen=True):
    enabled: bool = False
    agent: Text | None = None
    auto_revert: bool = False
    learnings: Annotated[bool, PLAIN] = True
    correction: Annotated[Correction, PLAIN] = Correction()
    escalation: Escalation = Escalation()
    strict_branch_guard: bool = True
    branch_refresh: bool = False
    no_progress_window_seconds: Annotated[Natural, PLAIN] = 1500
    blocked_on_supervisor_window_seconds: Annotated[Natural, PLAIN] = 900
    context_bloat_threshold_k: Annotated[Natural, PLAIN] = 250
    conflict: Annotated[Conflict, PLAIN] = Conflict()


class AgentInfo(Table, frozen=True):
    cache_ttl: Duration = Duration(3600)


class Config(Table, frozen=True):
    default_agent: Annotated[Text | None, PLAIN] = None
    base_branch: Annotated[Text | None, PLAIN] = None
    branch_prefix: Annotated[str, PLAIN] = "covey/"
    permissions: Permissions | None = None
    worktree_placement: Annotated[Literal["child", "sibling"], PLAIN] = "child"
    mouse: Annotated[bool, PLAIN] = True
    layout: Annotated[Layout, PLAIN] = Layout()
    logging: Annotated[Logging, PLAIN] = Logging()
    presets: dict[str, Preset] = {}
    repos: tuple[Repo, ...] = ()
    supervisor: Supervisor = Supervisor()
    worktree: Worktree = Worktree()
    gates: Gates = Gates()
    land: Land = Land()
    go: Go = Go()
    specs: Annotated[Specs, PLAIN] = Specs()
    default_spec_agent: Annotated[Text | None, PLAIN] = None
    spec_tests: dict[str, Runner] = {}
    opsx: Opsx = Opsx()
    governance: Governance = Governance()
    audit: Audit = Audit()
    stack: Annotated[Text | None, PLAIN] = None
    reachability_check: Text | None = None
    broker: BrokerSettings = BrokerSettings()
    mcp: Mcp = Mcp()
    sandbox: Sandbox = Sandbox()
    agent_prompt: Annotated[str, PLAIN] = ""
    agent_info: Annotated[AgentInfo, PLAIN] = AgentInfo()
    agents: dict[str, Agent] = {}

    @property
    def gate_commands(self) -> list[tuple[str, str]]:
        """(gate, command) in running order."""
        reachability = (
            [("reachability", self.reachability_check)] if self.reachability_check else []
        )
        return [*self.gates.commands, *reachability]
