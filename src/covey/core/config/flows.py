"""`[spec_tests]`."""

from covey.core.config.values import Table, Text


class Runner(Table, frozen=True, kw_only=True):
    run: Text
    localhost: bool = False
