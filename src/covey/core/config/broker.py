"""`[broker]` and `[mcp]`."""

from typing import Annotated

from msgspec import Meta

from covey.core.config.values import PLAIN, Table, Text


class BrokerSettings(Table, frozen=True):
    enabled: Annotated[bool, PLAIN] = True
    port: Annotated[int, Meta(ge=0, le=65535), PLAIN] = 0
    """0: a free one, kept across restarts."""
    bind: Text = "127.0.0.1"
    wave_stall_minutes: Annotated[float, Meta(ge=0), PLAIN] = 30


class Mcp(Table, frozen=True):
    name: Annotated[Text, PLAIN] = "covey"
    allow_repo_writes: bool = False
