"""What `start` and `go` would make of the specs that were named, checked in full."""

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from covey.app.context import Context
from covey.app.prompts import render
from covey.app.setup.agents import username
from covey.app.specs.survey import Survey
from covey.app.tasks.create import check_assignment, check_names
from covey.core.errors import CoveyError, UsageError
from covey.core.names import first_free
from covey.core.stages import Stage
from covey.core.task import Task
from covey.core.text import count, listed
from covey.specs.model import Spec

if TYPE_CHECKING:
    from covey.app.specs.tasks import Selection

_INLINE_BYTES = 100_000
"""So that a prompt fits in one argument. Documents beyond this are named, not quoted."""
_MOST_SHOWN = 20


class Order(NamedTuple):
    spec: Spec
    name: str
    prompt: str
    agent: str | None
    """Unless the command line names one."""
    needs: tuple[str, ...]
    """The tasks that come first and have not landed."""
    task: Task | None
    """The one that it has already."""


def orders_for(ctx: Context, selection: "Selection") -> list[Order]:
    survey = Survey(ctx, selection.format)
    specs = _launchable(ctx, survey, selection)
    names = _names(ctx, survey, specs)
    by_id = {spec.id: spec for spec in survey.specs}
    return [
        Order(
            spec,
            names[spec.id],
            _prompt(ctx, spec),
            spec.agent or ctx.config.default_spec_agent,
            tuple(filter(None, (_need(survey, by_id, names, spec, each) for each in spec.needs))),
            survey.task_of(spec),
        )
        for spec in specs
    ]


def check_order(
    ctx: Context, order: Order, agent: str, options: Mapping[str, str], *, headless: bool
) -> None:
    try:
        check_assignment(ctx, agent, order.prompt, options, headless=headless)
    except CoveyError as error:
        error.cause = f"{order.spec.ref.path}: {error.cause}"
        raise


def _launchable(ctx: Context, survey: Survey, selection: "Selection") -> list[Spec]:
    if not survey.specs:
        raise UsageError(survey.emptiness, "see specs.dir and specs.type")
    asked = survey.named(selection.names)
    specs = [spec for spec in asked if spec.state == "open"]
    if selection.names and (drafts := [spec.id for spec in asked if spec.state == "draft"]):
        raise UsageError(f"{listed(drafts)} is still a draft", "`covey spec list` shows the specs")
    left = {spec.ref.change for spec in specs}
    if not selection.names and not specs:
        ctx.notify(f"no spec in {survey.folder.path} is open")
    elif selection.names and (done := [s.id for s in asked if s.ref.change not in left]):
        ctx.notify(f"done already: {listed(done)}")
    problems = survey.problems([spec for spec in specs if survey.task_of(spec) is None])
    if errors := [str(each) for each in problems if each.severity == "error"]:
        raise UsageError(
            "\n".join([f"{count(len(errors), 'error')} in the specs", *errors[:_MOST_SHOWN]]),
            "nothing was started; `covey spec check` looks again",
        )
    for problem in problems[:_MOST_SHOWN]:
        ctx.notify(f"{problem.path}:{problem.line}: {problem.text}")
    return specs


def _names(ctx: Context, survey: Survey, specs: Sequence[Spec]) -> dict[str, str]:
    prefix = ctx.config.branch_prefix.replace("{username}", username(ctx))
    prefix += "/" * prefix[-1:].isalnum()
    names = {spec.id: task.name for spec in specs if (task := survey.task_of(spec))}
    # A branch of that name is somebody's work, or an earlier run of this spec.
    taken = {name.casefold() for name in (*survey.tasks, *ctx.history.heads())}
    fresh = {}
    for spec in (spec for spec in specs if spec.id not in names):
        slug = re.sub(r"(?:[^\w/.-]|\.{2,})+", "-", spec.id)[:100].strip("-./") or "spec"
        fresh[spec.id] = first_free(prefix + slug, lambda name: name.casefold() in taken)
        taken.add(fresh[spec.id].casefold())
    check_names(ctx, list(fresh.values()))
    return names | fresh


def _need(
    survey: Survey, by_id: Mapping[str, Spec], names: Mapping[str, str], spec: Spec, need: str
) -> str | None:
    if need in names:
        return names[need]
    if need in by_id and by_id[need].state == "done":
        return None
    task = survey.task_of(by_id[need]) if need in by_id else survey.tasks[need]
    if task is None and survey.task_of(spec) is None:
        raise UsageError(
            f"{spec.id} needs {need}, which is neither done nor a task",
            f"launch that too: --specs {by_id[need].ref.change},{spec.id}"
            if by_id[need].state == "open"
            else "it is still a draft",
        )
    return task.name if task and task.stage is not Stage.LANDED else None


def _prompt(ctx: Context, spec: Spec) -> str:
    room, background = _INLINE_BYTES - len(spec.body.encode()), []
    for path, text in spec.background:
        if (size := len(text.encode())) <= room:
            room -= size
            background.append(f'<document path="{path}">\n{text}\n</document>')
        else:
            background.append(f"Read {path} too.")
    gated = spec.ref.format == "openspec" and ctx.config.opsx.role_gating != "off"
    return render(
        ctx,
        "spec-part" if spec.ref.format == "speckit" else "spec",
        title=spec.title,
        change=spec.ref.change,
        path=spec.ref.path,
        body=spec.body,
        rules=f" {render(ctx, 'opsx')}" if gated else "",
        background="\n\n".join(background),
    )
