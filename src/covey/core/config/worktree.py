"""`[worktree]`: what a checkout is given beyond its tracked files."""

import re
from typing import Annotated, Literal

from msgspec import Meta

from covey.core.config.values import PLAIN, Duration, Natural, Table, Text
from covey.core.templates import check_variables, variables

VARIABLE_NAME = "[A-Za-z_][A-Za-z0-9_]*"
LAST_PORT = 65535


class Env(Table, frozen=True):
    copy: tuple[Text, ...] = ()


class Ports(Table, frozen=True):
    base: Annotated[int, Meta(ge=0, le=LAST_PORT), PLAIN] = 0
    stride: Annotated[Natural, PLAIN] = 0
    vars: tuple[Text, ...] = ()

    def __post_init__(self) -> None:
        for name in self.vars:
            if not re.fullmatch(VARIABLE_NAME, name):
                raise ValueError(f"vars has {name!r}, which cannot be a variable's name")
            if self.vars.count(name) > 1:
                raise ValueError(f"vars has {name} twice")
        if self.vars and not self.base:
            raise ValueError("vars needs a base, the first port to give out, such as 3000")
        if self.base + len(self.vars) - 1 > LAST_PORT:
            raise ValueError(f"base leaves no room for vars below port {LAST_PORT + 1}")

    @property
    def size(self) -> int:
        """Of one block. A shorter stride would give two checkouts the same port."""
        return max(self.stride, len(self.vars))


class Hooks(Table, frozen=True):
    on_create: Text | None = None
    on_remove: Text | None = None

    def __post_init__(self) -> None:
        for key, command in (("on_create", self.on_create), ("on_remove", self.on_remove)):
            # Other braces are the shell's own, as in awk '{print}'.
            meant = [f"{{{v}}}" for v in variables([command or ""]) if v.startswith("worktree")]
            check_variables(key, meant, ("worktree_id", "worktree_path"))


class Worktree(Table, frozen=True):
    setup: Text | None = None
    setup_timeout: Annotated[Duration, PLAIN] = Duration(20 * 60)
    spares: Annotated[Literal["auto"] | Annotated[int, Meta(ge=0, le=100)], PLAIN] = "auto"
    retention: Duration = Duration(24 * 3600)
    cache: tuple[Text, ...] = ()
    env: Env = Env()
    ports: Ports = Ports()
    hooks: Hooks = Hooks()
