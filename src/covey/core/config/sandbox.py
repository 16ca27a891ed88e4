"""`[sandbox]` and `[agents.<name>.sandbox]`."""

from covey.core.config.values import Table, Text


class Grants(Table, frozen=True):
    read_dirs: tuple[Text, ...] = ()
    write_dirs: tuple[Text, ...] = ()
    read_files: tuple[Text, ...] = ()
    write_files: tuple[Text, ...] = ()


class Sandbox(Grants, frozen=True):
    enabled: bool | None = None


class AgentSandbox(Grants, frozen=True):
    disabled: bool = False
