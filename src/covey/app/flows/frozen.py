"""What the gates ask about a task's spec tests."""

from collections.abc import Iterable
from typing import NamedTuple

from covey.app.context import Context
from covey.core.config.flows import Runner, runner_of
from covey.core.errors import CoveyError
from covey.core.stages import Stage
from covey.core.task import Task
from covey.core.text import listed


class TestRun(NamedTuple):
    command: str
    localhost: bool


def runs_of(ctx: Context, paths: Iterable[str]) -> list[TestRun]:
    """One for each runner, with all its files."""
    files: dict[Runner, list[str]] = {}
    for path in paths:
        if runner := runner_of(ctx.config.spec_tests, path):
            files.setdefault(runner, []).append(path)
    return [TestRun(runner.command(names), runner.localhost) for runner, names in files.items()]


def spec_test_runs(ctx: Context, task: Task) -> list[TestRun]:
    """They follow the command gates."""
    return runs_of(ctx, _tests(task)) if task.headless else []


def frozen_problem(ctx: Context, task: Task, head: str) -> str | None:
    """A person who has taken the task over is only told: a frozen test can itself be wrong."""
    flow = task.flow
    if task.headless and flow.phase != "build":
        raise CoveyError(
            f"{task.name} has not got past its {flow.phase} step",
            f"go on with `covey task retry {task.name}`, or take over with `covey attach`",
        )
    if weakened := _weakened_below(ctx, task, head):
        if task.headless:
            return weakened
        ctx.notify(f"{task.name}: {weakened}")
    if not flow.frozen:
        return None
    from covey.core.flows.freeze import is_intact

    broken = [f.path for f in flow.frozen if not is_intact(f, ctx.history.read(head, f.path))]
    problem = (
        f"the spec tests in {listed(broken)} are no longer as frozen in {str(flow.since)[:12]}"
    )
    if not task.headless:
        if broken:
            ctx.notify(f"{task.name}: {problem}")
        return None
    if lost := [path for path in _tests(task) if not runner_of(ctx.config.spec_tests, path)]:
        raise CoveyError(
            f"no pattern of [spec_tests] matches {listed(lost)} any more",
            f"add one, then `covey task retry {task.name}`",
        )
    return problem if broken else None


def _weakened_below(ctx: Context, task: Task, head: str) -> str | None:
    """Its own spec tests may add lines to a file that a task under it has frozen."""
    if task.footing is None:
        return None
    from covey.core.flows.freeze import is_intact, only_adds

    own, broken = {each.path for each in task.flow.frozen}, set()
    for frozen in (each for need in _below(ctx, task).values() for each in need.flow.frozen):
        before, now = (ctx.history.read(commit, frozen.path) for commit in (task.footing, head))
        extensible = frozen.path in own or not is_intact(frozen, before)  # Or one between did so.
        if not (is_intact(frozen, now) or (extensible and only_adds(before or b"", now or b""))):
            broken.add(frozen.path)
    if not broken:
        return None
    return (
        f"the spec tests in {listed(sorted(broken))}, of a task that it builds on, "
        f"are no longer as frozen in {task.footing[:12]}"
    )


def _below(ctx: Context, task: Task) -> dict[str, Task]:
    """The unlanded tasks that it builds on, at any depth."""
    found: dict[str, Task] = {}
    names = list(task.built_on)
    while names:
        need = ctx.store.find(names.pop())
        if need and need.stage is not Stage.LANDED and need.name not in found:
            found[need.name] = need
            names += need.built_on
    return found


def _tests(task: Task) -> list[str]:
    return [each.path for each in task.flow.frozen if each.test]
