"""`[sandbox]` and `[agents.<name>.sandbox]`."""

from typing import Literal

from covey.core.config.values import Permissions, Table, Text

Feature = Literal["ssh", "ssh-keys", "process-control", "clipboard"]
GRANTS = ("read_dirs", "write_dirs", "read_files", "write_files")


class Network(Table, frozen=True):
    block: bool = False
    allow_domains: tuple[Text, ...] = ()
    """No sandbox of Covey's can enforce it. It is known so that it fails a launch, and says why."""


class Sandbox(Table, frozen=True):
    enabled: bool | None = None
    read_dirs: tuple[Text, ...] = ()
    write_dirs: tuple[Text, ...] = ()
    read_files: tuple[Text, ...] = ()
    write_files: tuple[Text, ...] = ()
    features: tuple[Feature, ...] = ()
    network: Network | None = None

    def __post_init__(self) -> None:
        for key in GRANTS:
            for path in getattr(self, key):
                if not f"{path}/".startswith(("/", "~/")) or "\0" in path:
                    raise ValueError(f"{key} holds {path!r}; a path here starts with / or ~/")

    @property
    def offline(self) -> bool:
        return self.network is not None and self.network.block


class AgentSandbox(Sandbox, frozen=True):
    disabled: bool = False


def combined(shared: Sandbox, own: AgentSandbox, permissions: Permissions | None) -> Sandbox:
    """What holds for one agent: its lists add to the shared ones, and the rest replaces them."""
    switches = (own.enabled, shared.enabled, permissions == "full-auto")
    return Sandbox(
        enabled=not own.disabled and next(each for each in switches if each is not None),
        network=own.network or shared.network,
        **{key: getattr(shared, key) + getattr(own, key) for key in (*GRANTS, "features")},
    )
