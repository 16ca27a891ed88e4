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
            return Finding(name, "warn" if named.optional else "fail", *problem)
    return Finding(name, "ok", one_line(command))


def _missing(ctx: Context, named: Named, *, prepared: bool) -> tuple[str, str] | None:
    """A relative path starts at a fresh checkout, which holds what is committed and set up."""
    program = os.path.expanduser(named.program)
    if "/" not in program or os.path.isabs(program):
        if shutil.which(program, path=ctx.env.get("PATH")):
            return None
        return f"{program} was not found", "install it, put it on PATH, or correct the command"
    if not named.first:
        return None
    path = posixpath.normpath(program)
    here = ctx.place.main and ctx.place.main / path
    if not is_committed(ctx, path):
        if prepared and _is_made(ctx, path):
            return None
        return f"{path} is not committed on {ctx.base}", "commit it, or make it in worktree.setup"
    if here and here.is_file() and not os.access(here, os.X_OK):
        return f"{path} is not executable", f"`chmod +x {path}`, and commit that"
    return None


def _is_made(ctx: Context, path: str) -> bool:
    """Set-up may make it, unless it is a file of the person's that is yet to be committed."""
    return ctx.place.main is None or path not in ctx.work.edits(ctx.place.main).changed


def is_committed(ctx: Context, path: str) -> bool:
    try:
        base = ctx.base_head()
    except CoveyError:  # The repository's own check says why.
        return False
    return ctx.history.read(base, path) is not None
