"""The spec system, and whether its workflow command is within a worker's reach."""

from collections.abc import Iterator

from covey.app.context import Context
from covey.app.doctor.commands import is_committed
from covey.app.doctor.findings import Finding
from covey.app.specs.survey import Survey, checkout
from covey.core.text import count, listed
from covey.specs.catalog import likely_formats

_WORKFLOWS = {
    "openspec": (
        "/opsx:apply",
        ("commands/opsx/apply.*", "*/opsx-apply.*", "skills/openspec-apply*/*"),
    ),
    "speckit": ("/speckit.implement", ("*/speckit.implement.*", "skills/speckit-implement/*")),
}
"""Each with its definitions, which lie in some agent's hidden folder."""


def check(ctx: Context) -> Iterator[Finding]:
    if ctx.config.specs.type is None:
        likely = likely_formats(ctx.place.main, ctx.config.specs.dir) if ctx.place.main else []
        if likely:
            detail = f"no format is set, and this repository seems to use {listed(likely)}"
            yield Finding("specs", "warn", detail, f"`covey config set specs.type {likely[0]}`")
        else:
            yield Finding("specs", "ok", "none is set; tasks come from prompts")
        return
    survey = Survey(ctx)
    if not survey.specs:
        yield Finding("specs", "warn", survey.emptiness, "see specs.dir and specs.type")
    else:
        waiting = sum(spec.state == "open" for spec in survey.specs)
        found = f"{count(len(survey.specs), 'spec')} in {survey.folder.path}, {waiting} open"
        yield Finding("specs", "ok", f"{survey.format}: {found}")
    if problems := survey.problems(survey.specs):
        detail = f"{count(len(problems), 'problem')}, such as {problems[0]}"
        yield Finding("problems", "warn", detail, "`covey spec check` lists them")
    if survey.format in _WORKFLOWS:
        yield _workflow(ctx, *_WORKFLOWS[survey.format])


def _workflow(ctx: Context, command: str, patterns: tuple[str, ...]) -> Finding:
    """A worktree holds what is committed. Only a child of the main checkout has more above it."""
    root = checkout(ctx)
    files = sorted(str(f.relative_to(root)) for each in patterns for f in root.glob(f".*/{each}"))
    if not files:
        detail = f"this repository defines no {command}; workers get the spec in their prompt"
        return Finding("workflow", "ok", detail)
    copied = ctx.config.worktree.env.copy
    absent = [file for file in files if file not in copied and not is_committed(ctx, file)]
    if not absent:
        return Finding("workflow", "ok", f"{command} is in every worktree")
    if ctx.config.worktree_placement == "child" and ctx.place.main:
        detail = f"{command} is not committed; an agent that searches parent folders finds it"
        return Finding("workflow", "ok", detail)
    return Finding(
        "workflow",
        "warn",
        f"{command} is out of the worktrees' reach: {listed(absent)} is not committed",
        'commit it, or set worktree_placement = "child"',
    )
