"""Projects whose workers run in the real bubblewrap."""

import itertools
import sys
from typing import NamedTuple

import pytest

from tests.rig.project import need, until

# The stub becomes a shell that runs each file which the test puts in its folder of orders.
_OBEY = """
while :; do
    for order in "$HOME/calls/$task".*.order; do
        [ -e "$order" ] && mv "$order" "$order.taken" || continue
        sh -e "$order.taken" >"$order.out" 2>&1
        echo $? >"$order.new" && mv "$order.new" "$order.status"
    done
    sleep 0.02
done
"""
_NUMBERS = itertools.count()


class Done(NamedTuple):
    status: int
    output: str


def with_sandbox(project, **settings):
    """The stub can still read its scripts and record its calls."""
    if sys.platform != "linux":
        pytest.skip("bubblewrap is for Linux")
    need("bwrap")
    grants = {"read_dirs": ["~/scripts"], "write_dirs": ["~/calls"]}
    project.configure(sandbox={"enabled": True} | settings, agents={"stub": {"sandbox": grants}})
    return project


class Worker:
    """An interactive worker that does what the test tells it, inside its sandbox."""

    def __init__(self, project, name="feat/a", *args):
        self.project, self.name = project, name
        project.script(name, _OBEY)
        self.path = project.start(name, *args)

    def attempt(self, code):
        order = self.project.home / "calls" / f"{self.name.replace('/', '-')}.{next(_NUMBERS)}"
        order.with_name(f"{order.name}.draft").write_text(code)
        order = order.with_name(f"{order.name}.draft").rename(f"{order}.order")
        status = order.with_name(f"{order.name}.status")
        until(status.exists, f"the worker to run {code}")
        output = order.with_name(f"{order.name}.out").read_text().strip()
        return Done(int(status.read_text()), output)

    def run(self, code):
        done = self.attempt(code)
        assert done.status == 0, done.output
        return done.output

    def can(self, code):
        return self.attempt(code).status == 0

    def commit(self, name, text="text"):
        add = f"echo {text} >{name}; git add {name}; git commit -qm 'Add {name}'"
        return self.run(f"{add}; git rev-parse HEAD")
