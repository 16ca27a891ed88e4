"""The steps of a task's flow: which comes next, and what its agent is told."""

import json
import uuid
from typing import Literal

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.flows.frozen import runs_of, spec_test_runs
from covey.app.prompts import render
from covey.app.tasks.stacking import own_base
from covey.core.flows.flow import REPAIRS, Flow, needing_tests
from covey.core.names import first_free, folder_slug
from covey.core.stages import Trigger
from covey.core.task import Conversation, Task, moved
from covey.core.text import count

_WHAT = {"plan": "plan", "spec-tests": "spec tests"}


def leave_the_queue(ctx: Context, task: Task) -> Task:
    """Into its first step; or, after a retry, the one that it had got to."""
    kind = ctx.config.go.flow or ("phases" if ctx.config.spec_tests else "direct")
    if task.flow.kind is not None:
        flow = replace(task.flow, repairs=0)
    elif kind == "direct" or task.built or task.prompt_sent:
        flow = replace(task.flow, kind="direct")
    else:
        with ctx.store.transaction():
            flow = Flow(kind=kind, phase="plan", plan=_plan_path(ctx, task))
            return ctx.store.save(at_step(replace(task, flow=flow)))
    return ctx.store.save(at_step(replace(task, flow=flow)))


def at_step(task: Task, reason: str | None = None) -> Task:
    return moved(task, Trigger.PLAN if task.flow.phase == "plan" else Trigger.BUILD, reason)


def next_step(task: Task, phase: Literal["spec-tests", "build"], head: str) -> Task:
    flow = replace(task.flow, phase=phase, since=head, ended=False, repairs=0, problems=None)
    fresh = Conversation(id=str(uuid.uuid4()))
    conversation = task.conversation if flow.kind == "goal" else fresh
    return at_step(replace(task, flow=flow, conversation=conversation, prompt_sent=False))


def to_repair(task: Task, reason: str, problems: str) -> Task:
    """Back to the same step and conversation, while there are repair rounds left."""
    flow, task = replace(task.flow, problems=problems), replace(task, prompt_sent=False)
    if flow.repairs < REPAIRS:
        flow = replace(flow, ended=False, repairs=flow.repairs + 1)
        return at_step(replace(task, flow=flow), reason)
    what = f"its {_WHAT[flow.phase]} could not be accepted after {count(REPAIRS, 'repair round')}"
    remedy = f"`covey task retry {task.name}` goes on, also from what you commit in {task.worktree}"
    return moved(replace(task, flow=flow), Trigger.FAIL, f"{what}: {reason}\n{remedy}")


def step_changes(ctx: Context, task: Task, head: str) -> list[str]:
    """Less the plan, which any step may amend, and less what a merge brought."""
    own = ctx.history.changed_paths(own_base(ctx, task), head)
    if task.flow.plan is None:
        return own
    since = set(ctx.history.differing(task.flow.since or str(task.start), head))
    return [path for path in own if path in since and path != task.flow.plan]


def step_prompt(ctx: Context, task: Task, *, resumed: bool) -> str:
    flow = task.flow
    if flow.problems is None:
        return _opening(ctx, task)
    repair = render(ctx, "repair", what=_WHAT[flow.phase], problems=flow.problems)
    return repair if resumed else render(ctx, "recap", prompt=_opening(ctx, task), feedback=repair)


def _opening(ctx: Context, task: Task) -> str:
    flow, prompt = task.flow, task.prompt or ""
    if flow.plan is None:
        return prompt
    if flow.phase == "plan":
        return render(ctx, "plan", plan=flow.plan, prompt=prompt, **_plan_terms(ctx, task))
    runs = spec_test_runs(ctx, task) if flow.phase == "build" else runs_of(ctx, flow.tests)
    tests = {
        "files": ", ".join(f"`{path}`" for path in flow.tests),
        "commands": "\n".join(f"    {run.command}" for run in runs),
    }
    if flow.phase == "spec-tests":
        return render(ctx, "spec-tests", plan=flow.plan, prompt=prompt, **tests)
    frozen = render(ctx, "build-frozen", **tests) if flow.frozen else ""
    return render(ctx, "build", plan=flow.plan, prompt=prompt, frozen=frozen)


def _plan_terms(ctx: Context, task: Task) -> dict[str, str]:
    spec, rules = task.spec, []
    wanted = spec.requirements if spec else ()
    needed = "It needs a test; if nothing can be tested, add `untested: why` to the front matter."
    if spec and wanted:
        rules.append(render(ctx, "plan-covers", requirements=", ".join(wanted)))
        needed = f"It has a test for each of: {', '.join(needing_tests(spec)) or 'none'}."
    if ctx.config.spec_tests:
        patterns = ", ".join(f"`{pattern}`" for pattern in ctx.config.spec_tests)
        rules.append(render(ctx, "plan-tests", patterns=patterns, needed=needed))
    return {
        "task": json.dumps(task.name, ensure_ascii=False),
        "spec": f"\nspec: {json.dumps(spec.path, ensure_ascii=False)}" if spec else "",
        "covers": wanted[0] if wanted else "the total",
        "rules": "\n".join(rules),
    }


def _plan_path(ctx: Context, task: Task) -> str:
    """Where it neither needs a person's approval nor meets another task's."""
    from covey.core.safety.protected import protected

    folder = ".plans" if protected(["plans/plan.md"], ctx.config) else "plans"
    others = {(each.flow.plan or "").casefold() for each in ctx.store.tasks()}
    base = ctx.base_head()

    def taken(stem: str) -> bool:
        path = f"{stem}.md"
        return path.casefold() in others or ctx.history.read(base, path) is not None

    return first_free(f"{folder}/{folder_slug(task.name)}", taken) + ".md"
