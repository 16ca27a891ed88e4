"""How far a headless task has got on its way to a build."""

from typing import Literal

from msgspec import Struct


class Flow(Struct, frozen=True, kw_only=True, omit_defaults=True):
    phase: Literal["plan", "spec-tests", "build"] = "build"
