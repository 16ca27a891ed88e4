"""`[agents.<name>]`: all that Covey knows about a CLI."""

import re
from typing import Annotated, Literal

from msgspec import Meta

from covey.core.config.sandbox import AgentSandbox
from covey.core.config.values import PLAIN, Args, Duration, Natural, Permissions, Table, Text
from covey.core.templates import check_variables, variables

PROBE_VARIABLES = frozenset({"agent_session_id", "session_id", "session_name", "worktree_path"})
LAUNCH_VARIABLES = PROBE_VARIABLES | {"username", "model", "fork_source_agent_session_id"}
OPTIONS = frozenset({"model", "profile", "reasoning_effort", "service_tier", "web_search"})

Injection = Literal[
    "append_system_prompt", "developer_instructions", "cursor_rules", "dialect", "prompt", "none"
]


def _check_pattern(key: str, pattern: str | None) -> None:
    try:
        re.compile(pattern or "", re.MULTILINE)
    except re.error as error:
        raise ValueError(f"{key} is not a regular expression: {error}") from None


class OptionArgs(Table, frozen=True, kw_only=True):
    when: str = ""
    """The variable that must have a value; empty for always."""
    args: Annotated[Args, Meta(min_length=1)]
    headless: bool | None = None
    """Set for flags that only a headless, or only an interactive, launch takes."""

    def __post_init__(self) -> None:
        check_variables("args", self.args, LAUNCH_VARIABLES | OPTIONS)
        if self.when and self.when not in LAUNCH_VARIABLES | OPTIONS:
            raise ValueError(f"when names {self.when!r}; it may be {', '.join(sorted(OPTIONS))}")


class Probe(Table, frozen=True, kw_only=True):
    args: Annotated[Args, Meta(min_length=1)]
    format: Literal["raw", "lines", "model_list"] = "raw"
    cache_ttl: Duration | None = None


class Profile(Table, frozen=True):
    """Regular expressions by which an activity shows, tried in this order."""

    waiting: str | None = None
    limited: str | None = None
    working: str | None = None
    idle: str | None = None

    def __post_init__(self) -> None:
        for key in self.__struct_fields__:
            _check_pattern(key, getattr(self, key))


class Agent(Table, frozen=True, kw_only=True):
    command: Text | Annotated[Args, Meta(min_length=1)]
    display_name: Annotated[str | None, PLAIN] = None
    extends: str | None = None
    dialect: str = "plain"
    env: dict[str, str] = {}

    args: Args = ()
    resume_args: Args | None = None
    fork_args: Args | None = None
    prompt_args: Args | None = None
    headless_args: Args | None = None
    headless_capable: bool = True
    non_interactive_args: Args = ()
    add_dir_args: Args = ()
    option_args: tuple[OptionArgs, ...] = ()
    permission_args: dict[Permissions, Args] = {}

    inject_prompt: bool = True
    prompt_injection: Injection = "none"
    pre_trust_workspace: bool = True
    mcp: bool = True
    idle_timeout: Annotated[Duration | None, PLAIN] = None

    ready_pattern: str | None = None
    submit_delay_ms: Natural = 500
    title: Profile = Profile()
    screen: Profile = Profile()

    validate_model: str = ""
    info: dict[str, Args | Probe] = {}
    sandbox: AgentSandbox = AgentSandbox()

    def __post_init__(self) -> None:
        for key in ("args", "resume_args", "fork_args", "non_interactive_args"):
            check_variables(key, getattr(self, key) or (), LAUNCH_VARIABLES)
        for key in ("prompt_args", "headless_args"):
            check_variables(key, getattr(self, key) or (), LAUNCH_VARIABLES | {"prompt"})
        check_variables("add_dir_args", self.add_dir_args, {"dir"})
        for key, probe in self.probes.items():
            check_variables(f"info.{key}", probe.args, PROBE_VARIABLES)
        if self.prompt_args is not None and "prompt" not in variables(self.prompt_args):
            raise ValueError("prompt_args must hold {prompt}")
        _check_pattern("ready_pattern", self.ready_pattern)

    @property
    def program(self) -> Args:
        return (self.command,) if isinstance(self.command, str) else self.command

    @property
    def runs_headless(self) -> bool:
        return self.headless_capable and self.headless_args is not None

    @property
    def probes(self) -> dict[str, Probe]:
        return {k: v if isinstance(v, Probe) else Probe(args=v) for k, v in self.info.items()}

    @property
    def options(self) -> set[str]:
        """Those that it would pass on."""
        groups = (group.args for group in self.option_args)
        lists = (self.args, self.non_interactive_args, self.headless_args or (), *groups)
        named = {name for args in lists for name in variables(args)}
        return (named | {group.when for group in self.option_args}) & OPTIONS
