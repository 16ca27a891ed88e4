"""`[agents.<name>]`: all that Covey knows about a CLI."""

import re
from typing import Annotated

from msgspec import Meta

from covey.core.config.values import PLAIN, Args, Natural, Permissions, Table, Text
from covey.core.templates import check_variables

LAUNCH_VARIABLES = frozenset({"agent_session_id", "session_id", "session_name", "worktree_path"})


class Agent(Table, frozen=True, kw_only=True):
    command: Text | Annotated[Args, Meta(min_length=1)]
    display_name: Annotated[str | None, PLAIN] = None
    dialect: str = "plain"
    args: Args = ()
    resume_args: Args | None = None
    prompt_args: Args | None = None
    headless_args: Args | None = None
    add_dir_args: Args = ()
    permission_args: dict[Permissions, Args] = {}
    env: dict[str, str] = {}
    ready_pattern: str | None = None
    submit_delay_ms: Natural = 500

    def __post_init__(self) -> None:
        for key in ("args", "resume_args"):
            check_variables(key, getattr(self, key) or (), LAUNCH_VARIABLES)
        for key in ("prompt_args", "headless_args"):
            check_variables(key, getattr(self, key) or (), LAUNCH_VARIABLES | {"prompt"})
        check_variables("add_dir_args", self.add_dir_args, {"dir"})
        if self.prompt_args is not None and not any("{prompt}" in a for a in self.prompt_args):
            raise ValueError("prompt_args must hold {prompt}")
        try:
            re.compile(self.ready_pattern or "")
        except re.error as error:
            raise ValueError(f"ready_pattern is not a regular expression: {error}") from None

    @property
    def program(self) -> Args:
        return (self.command,) if isinstance(self.command, str) else self.command
