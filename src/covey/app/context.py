"""What every use case is given."""

import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from covey.core.errors import UsageError
from covey.ports.broker import Broker
from covey.ports.guard import Guard
from covey.ports.landing import Lander
from covey.ports.lookout import Lookout
from covey.ports.repository import Base, History, Place, Work, Worktrees
from covey.ports.runner import Runner
from covey.ports.sandbox import Sandbox
from covey.ports.spares import Spares
from covey.ports.terminal import Terminal
from covey.ports.wiring import Wiring
from covey.store.folder import StateFolder
from covey.store.store import Store

if TYPE_CHECKING:
    from covey.app.setup.config import Settings
    from covey.core.config.schema import Config


@dataclass(kw_only=True, eq=False, repr=False)
class Context:
    env: Mapping[str, str]
    place: Place
    folder: StateFolder
    store: Store
    history: History
    worktrees: Worktrees
    work: Work
    merger: Base
    lander: Lander
    spares: Spares
    sandbox: Sandbox
    guard: Guard
    wiring: Wiring
    terminal: Terminal
    lookout: Lookout
    broker: Broker
    runner: Runner
    notify: Callable[[str], None]
    """Tells the person something that is not the command's result."""
    other: Callable[[Path], "Context"]
    """The context of another repository."""
    with_environment: Callable[[Mapping[str, str]], "Context"]
    """This repository's, afresh."""
    stopping: threading.Event = field(default_factory=threading.Event)
    """Set when this process should end what it runs and let go."""
    began: float = field(default_factory=time.time)

    @cached_property
    def settings(self) -> "Settings":
        """Read once, so that a run keeps the version that it started with."""
        from covey.app.setup.config import load_settings

        return load_settings(self.env, self.place, self.history, self.usual_base)

    @property
    def config(self) -> "Config":
        return self.settings.config

    @cached_property
    def base(self) -> str:
        """The branch that work lands on."""
        if base := self.config.base_branch or self.usual_base():
            return base
        raise UsageError(
            "Covey cannot tell which branch work should land on",
            "check that branch out, or set base_branch in .covey/config.toml",
        )

    @cached_property
    def remote(self) -> str | None:
        """The remote that landing goes to, if it goes to one."""
        return None if self.config.land.via == "local" else self.lander.remote_of(self.base)

    @property
    def base_name(self) -> str:
        """As git knows the branch that `base_head` reads."""
        return f"{self.remote}/{self.base}" if self.remote else self.base

    def base_head(self) -> str:
        """As last fetched, if landing goes to a remote."""
        if self.remote and (head := self.history.resolve(f"refs/remotes/{self.base_name}")):
            return head
        if head := self.history.head(self.base):
            return head
        if not self.history.heads():
            raise UsageError("this repository has no commit yet", "make a first commit")
        raise UsageError(
            f"there is no local branch {self.base} to land on",
            f"make it with `git switch {self.base}`, or set base_branch in .covey/config.toml",
        )

    def usual_base(self) -> str | None:
        """Chosen at first use and kept, so that switching branches does not move it."""
        kept = self.store.facts.get("base")
        if kept is not None and self.history.head(kept):
            return kept
        found = self.history.default_branch()
        if found is not None and self.history.head(found):
            self.store.facts.put("base", found)
        return found

    @property
    def trash(self) -> Path:
        return self.place.common_dir / "covey" / "trash"
