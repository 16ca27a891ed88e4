"""What a checkout needs beyond its tracked files."""

import time
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.shell import shell_job, tail
from covey.app.tasks.ownership import honour_requests
from covey.core.errors import CoveyError
from covey.core.task import Run, Task
from covey.core.verdict import digest

LOCKFILES = (
    *("package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb", "uv.lock"),
    *("poetry.lock", "Pipfile.lock", "pdm.lock", "requirements.txt", "Cargo.lock", "go.sum"),
    *("Gemfile.lock", "composer.lock", "mix.lock"),
)


class SetupFailed(CoveyError):
    pass


def provision(ctx: Context, task: Task) -> Task:
    assert task.worktree is not None
    key = setup_key(ctx, f"refs/heads/{task.name}")
    if key is not None and key != task.setup_key:
        job = f"setup-{task.id}"
        run = Run(job=job, task=task.id, title="setup", started=time.time())
        ctx.store.runs.put(f"{task.id}/{job}", run)
        run_setup(ctx, job, Path(task.worktree), honour_requests(ctx, task.name))
    if task.provisioned and key == task.setup_key:
        return task
    return ctx.store.save(replace(task, provisioned=True, setup_key=key))


def deprovision(ctx: Context, task: Task) -> None:
    """Give back what `provision` took. It can be repeated, and never fails."""


def setup_key(ctx: Context, commit: str) -> str | None:
    """Changes when `setup` should run again."""
    command = ctx.config.worktree.setup
    return command and digest(command, *ctx.history.files_named(commit, LOCKFILES))


def run_setup(ctx: Context, job: str, path: Path, meanwhile: Callable[[], None]) -> None:
    settings = ctx.config.worktree
    assert settings.setup is not None
    if ctx.runner.running(job):  # Left by a command that was killed.
        ctx.runner.end([job])
    ctx.runner.start(shell_job(ctx, job, settings.setup, path, settings.setup_timeout, {}))
    ending = ctx.runner.wait(job, meanwhile)
    if not ending.ok:
        raise SetupFailed(f"setup (`{settings.setup}`) {ending}", tail(ctx.runner.output(job), 20))
