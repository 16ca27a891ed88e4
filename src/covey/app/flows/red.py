"""The RED check: at the freeze commit, each new test file has to fail."""

import re
from collections.abc import Sequence

from covey.app.context import Context
from covey.app.flows.frozen import runs_of
from covey.app.gates.run import Subject, run_alone
from covey.app.parallel import each
from covey.app.shell import tail
from covey.app.tasks.ownership import honour_requests
from covey.core.errors import CoveyError
from covey.core.task import Task

_CANNOT_START = (126, 127)
_NO_RUNNER = re.compile(r".*python[\d.]*: No module named [\w.]+\s*")
"""What `python -m` says, with status 1. A test's own failed import quotes the name."""
_PYTEST = re.compile(r"(?:^|[\s/])py\.?test(?:\s|$)")
_PYTEST_RAN_NOTHING = (4, 5)
"""A usage error, and no test collected."""


def not_red(ctx: Context, task: Task, head: str, paths: Sequence[str]) -> list[str]:
    """The files that pass. A run that shows neither that nor a failure is an error."""
    subject = Subject(head, ctx.base_head(), [task.name], "before the build")
    meanwhile = honour_requests(ctx, task.name)
    run_of = {path: runs_of(ctx, [path])[0] for path in paths}
    runs = list(dict.fromkeys(run_of.values()))
    verdicts = each(
        ctx,
        lambda run: run_alone(ctx, subject, run, meanwhile),
        runs,
        at_once=ctx.config.gates.jobs,
    )
    green = set()
    for run, verdict in zip(runs, verdicts, strict=True):
        if isinstance(verdict, CoveyError):
            raise verdict
        ending = ctx.runner.wait(verdict.job)
        said = tail(ctx.runner.output(verdict.job), 5)
        absent = ending.status in _CANNOT_START or (not ending.ok and _NO_RUNNER.fullmatch(said))
        idle = ending.status in _PYTEST_RAN_NOTHING and _PYTEST.search(run.command)
        if ending.kind != "exited" or absent or idle:
            what = ("the test or " if idle else "") + "its runner in [spec_tests]"
            remedy = f"repair {what}, then `covey task retry {task.name}`"
            raise CoveyError(
                f"`{run.command}` {ending}, which does not show that the spec tests fail",
                f"{said}\n{remedy}".lstrip(),
            )
        if ending.ok:
            green.add(run)
    return [path for path in paths if run_of[path] in green]
