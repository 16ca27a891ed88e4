"""The errors that a person is meant to read: a cause, and what to do about it."""


class CoveyError(Exception):
    """The work failed or was refused."""

    exit_code = 1

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(f"{cause}\n{remedy}" if remedy else cause)
        self.cause = cause
        self.remedy = remedy


class UsageError(CoveyError):
    """The command line or the configuration is wrong."""

    exit_code = 2


class NoRepository(UsageError):
    pass


class Interrupted(CoveyError):
    """The holder of a task was asked to let go of it."""

    def __init__(self) -> None:
        super().__init__("interrupted", "nothing was lost; run the command again to go on")


class InTheWay(CoveyError):
    """The base cannot move just now, through no fault of the branch."""

    paths: tuple[str, ...] = ()
    """The incoming paths that it is about, if it is not about all."""


class Rejected(CoveyError):
    """A commit was refused for something that its author can put right."""


class Unsettled(CoveyError):
    """A move of the base is half done, and stays on record until it can be finished."""


class CheckoutFailed(CoveyError):
    """A commit's files or submodules cannot be written."""
