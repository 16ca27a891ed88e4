"""Checking a plan or the spec tests, and going on to the next step or back for a repair."""

from collections.abc import Sequence

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.flows.red import not_red
from covey.app.flows.steps import next_step, step_changes, to_repair
from covey.core.config.flows import runner_of
from covey.core.errors import CoveyError
from covey.core.flows.flow import Frozen
from covey.core.flows.freeze import freeze
from covey.core.flows.plan import Brief, check_plan
from covey.core.task import Task
from covey.core.text import listed, one_line

_MOST_BYTES = 256 << 10
_MOST_PROBLEMS = 40


def after_step(ctx: Context, task: Task) -> Task:
    """The agent has finished its plan or its spec tests, and they are committed."""
    if (head := ctx.history.head(task.name)) is None:
        raise CoveyError(f"the branch {task.name} is gone")
    task, problems = _with_plan(ctx, task, head)
    changed = step_changes(ctx, task, head)
    allowed = task.flow.tests if task.flow.phase == "spec-tests" else ()
    if not (problems and allowed) and (extra := [p for p in changed if p not in allowed]):
        problems.append(
            f"{listed(extra, 20)}: not part of this step; undo what you changed or added there"
        )
    if problems:
        return _sent_back(task, problems)
    if task.flow.phase == "plan" or not task.flow.tests:
        return next_step(task, "spec-tests" if task.flow.tests else "build", head)

    frozen = _frozen(ctx, task, head, changed)
    tests = [each.path for each in frozen if each.test]
    problems = [
        f"{path}: it is in wave 1, but holds no new test"
        for path in task.flow.tests
        if _has_runner(ctx, path) and path not in tests
    ] or [
        f"{path}: it passes before anything is built, so it does not test the task"
        for path in not_red(ctx, task, head, tests)
    ]
    if problems:
        return _sent_back(task, problems)
    return next_step(replace(task, flow=replace(task.flow, frozen=frozen)), "build", head)


def _with_plan(ctx: Context, task: Task, head: str) -> tuple[Task, list[str]]:
    """The files of a sound plan become the task's claim."""
    path, before = str(task.flow.plan), task.flow.since or str(task.start)
    if (data := ctx.history.read(head, path)) is None:
        return task, [f"{path}: there is no such file; if git ignores it, `git add -f` it"]
    if len(data) > _MOST_BYTES:
        return task, [f"{path}: it is longer than {_MOST_BYTES >> 10} KiB"]
    brief = Brief(
        task.spec,
        (lambda name: _has_runner(ctx, name)) if ctx.config.spec_tests else None,
        lambda name: ctx.history.read(before, name) is not None,
    )
    plan = check_plan(data.decode("utf-8-sig", errors="replace"), brief)
    if plan.problems:
        return task, [f"{path}:{line}: {rule}: {text}" for line, rule, text in plan.problems]
    return replace(task, files=plan.files, flow=replace(task.flow, tests=plan.tests)), []


def _frozen(ctx: Context, task: Task, head: str, paths: Sequence[str]) -> tuple[Frozen, ...]:
    before = str(task.flow.since)
    files = (
        freeze(path, ctx.history.read(before, path), content, test=_has_runner(ctx, path))
        for path in paths
        if (content := ctx.history.read(head, path)) is not None
    )
    return tuple(each for each in files if each.whole or each.blocks)


def _has_runner(ctx: Context, path: str) -> bool:
    return runner_of(ctx.config.spec_tests, path) is not None


def _sent_back(task: Task, problems: Sequence[str]) -> Task:
    lines = [one_line(problem, 2000) for problem in problems[:_MOST_PROBLEMS]]
    more = f" (and {len(problems) - 1} more)" if len(problems) > 1 else ""
    return to_repair(task, one_line(lines[0], 250) + more, "\n".join(f"- {x}" for x in lines))
