"""`[worktree]`: what a checkout is given beyond its tracked files."""

from typing import Annotated, Literal

from msgspec import Meta

from covey.core.config.values import PLAIN, Duration, Natural, Table, Text


class Env(Table, frozen=True):
    copy: tuple[Text, ...] = ()


class Ports(Table, frozen=True):
    base: Annotated[int, Meta(ge=0, le=65535), PLAIN] = 0
    stride: Annotated[Natural, PLAIN] = 0
    vars: tuple[Text, ...] = ()


class Hooks(Table, frozen=True):
    on_create: Text | None = None
    on_remove: Text | None = None


class Worktree(Table, frozen=True):
    setup: Text | None = None
    setup_timeout: Annotated[Duration, PLAIN] = Duration(20 * 60)
    spares: Annotated[Literal["auto"] | Annotated[int, Meta(ge=0, le=100)], PLAIN] = "auto"
    retention: Duration = Duration(24 * 3600)
    cache: tuple[Text, ...] = ()
    env: Env = Env()
    ports: Ports = Ports()
    hooks: Hooks = Hooks()
