"""`[governance]` and `[audit]`."""

from typing import Literal

from covey.core.config.values import Table, Text

Judge = Literal["review", "audit", "spec", "docs"]


class Governance(Table, frozen=True):
    adr: str | None = None
    test_strategy: str | None = None
    security: str | None = None
    dod: str | None = None
    constitution: str | None = None
    readme: str | None = None
    docs: str | None = None


class SupplyChain(Table, frozen=True):
    registry_hosts: tuple[Text, ...] = ()
    build_command: Text | None = None
    artifacts: tuple[Text, ...] = ()

    def __post_init__(self) -> None:
        if bool(self.build_command) != bool(self.artifacts):
            raise ValueError("build_command and artifacts need each other")
        for path in self.artifacts:
            if {"", ".", ".."} & set(path.split("/")):
                raise ValueError(f'artifacts are files such as "dist/app.js", not {path!r}')
        for host in self.registry_hosts:
            if "/" in host:
                raise ValueError(f"registry_hosts takes host names, not {host!r}")


class Audit(Table, frozen=True):
    supply_chain: SupplyChain = SupplyChain()
