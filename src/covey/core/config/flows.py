"""`[spec_tests]`."""

import shlex
from collections.abc import Iterable, Mapping
from itertools import accumulate

from covey.core.config.values import Table, Text

_FILES = "{files}"


class Runner(Table, frozen=True, kw_only=True):
    run: Text
    localhost: bool = False
    """It starts a server, so two runs need ports of their own."""

    def __post_init__(self) -> None:
        try:
            for before in accumulate(self.run.split(_FILES)[:-1]):
                shlex.split(before)
        except ValueError:
            raise ValueError("{files} must stand outside quotes; Covey quotes each name") from None

    def command(self, files: Iterable[str]) -> str:
        names = (f"./{name}" if name.startswith("-") else name for name in files)
        return self.run.replace(_FILES, shlex.join(names))


def runner_of(runners: Mapping[str, Runner], path: str) -> Runner | None:
    """The first whose pattern matches."""
    from wcmatch import glob

    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE | glob.CASE
    matching = (
        runner
        for pattern, runner in runners.items()
        if glob.globmatch(path, pattern.removeprefix("./"), flags=flags)
    )
    return next(matching, None)
