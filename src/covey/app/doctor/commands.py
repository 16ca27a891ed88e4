"""Whether gates, `setup` and hooks would find their programs. None of them is run."""

import os
import posixpath
import shutil
from collections.abc import Iterator

from covey.app.context import Context
from covey.app.doctor.findings import Finding
from covey.core.errors import CoveyError
from covey.core.programs import Named, programs
from covey.core.text import one_line
from covey.wire.doctor import Status


def check(ctx: Context) -> Iterator[Finding]:
    config = ctx.config
    worktree, hooks = config.worktree, config.worktree.hooks
    commands = [
        ("setup", worktree.setup),
        ("on_create", hooks.on_create),
        ("on_remove", hooks.on_remove),
        *config.gate_commands,
        *(("spec_tests", runner.run) for runner in config.spec_tests.values()),
        ("supply_chain", config.audit.supply_chain.build_command),
    ]
    for name, command in commands:
        if command:
            prepared = name != "setup" and bool(worktree.setup or hooks.on_create or worktree.cache)
            yield _command(ctx, name, command, prepared=prepared)
    if not config.gates.test:
        detail = "there is no test gate, so work lands untested"
        yield Finding("test", "warn", detail, "set gates.test, or let `covey init` propose one")
    for name in worktree.env.copy:
        if ctx.place.main and not (ctx.place.main / name).is_file():
            detail = f"{name} is not in the main checkout, so worktrees will lack it"
            yield Finding("env.copy", "warn", detail, "make it, or drop it from worktree.env.copy")


def _command(ctx: Context, name: str, command: str, *, prepared: bool) -> Finding:
    for named in programs(command):
        if problem := _missing(ctx, named, prepared=prepared):
            status, detail, remedy = problem
            return Finding(name, "warn" if named.optional else status, detail, remedy)
    return Finding(name, "ok", one_line(command))


def _missing(ctx: Context, named: Named, *, prepared: bool) -> tuple[Status, str, str] | None:
    """A relative path starts at a fresh checkout, which holds what is committed and set up."""
    program = os.path.expanduser(named.program)
    if "/" not in program or os.path.isabs(program):
        if shutil.which(program, path=ctx.env.get("PATH")):
            return None
        return "fail", f"{program} was not found", "install it, or correct the command"
    if not named.first:
        return None
    path, main = posixpath.normpath(program), ctx.place.main
    here = main is not None and (main / path).is_file()
    if is_committed(ctx, path):
        if here and not os.access(ctx.place.home / path, os.X_OK):
            return "fail", f"{path} is not executable", f"`chmod +x {path}`, and commit that"
        return None
    absent = f"{path} is not committed on {ctx.base}", "commit it, or make it in worktree.setup"
    if not prepared or (here and path in ctx.work.edits(ctx.place.home).changed):
        return "fail", *absent
    # One that is there and ignored, as under node_modules, is what set-up makes.
    return None if here else ("warn", *absent)


def is_committed(ctx: Context, path: str) -> bool:
    try:
        base = ctx.base_head()
    except CoveyError:  # The repository's own check says why.
        return False
    return ctx.history.read(base, path) is not None
