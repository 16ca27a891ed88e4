"""The drive loop as a job of its own, and keeping the machine awake while one runs."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from covey.app.context import Context
from covey.core.job import Job
from covey.core.launch import inherited
from covey.store.folder import new_id


def in_background(ctx: Context, *args: str) -> str:
    """Run `covey` detached. Returns its job."""
    job, home = f"go-{new_id()}", str(ctx.place.main or ctx.place.common_dir)
    argv = (sys.executable, "-P", "-m", "covey", *args)
    ctx.runner.start(Job(id=job, argv=argv, cwd=home, env=inherited(ctx.env), timeout=0))
    return job


def ensure_supervisor(ctx: Context) -> None:
    if any(task.supervised and task.worker for task in ctx.store.tasks()):
        ctx.store.emit("supervising")
        if not ctx.folder.lock("supervise").is_held():
            in_background(ctx, "go", "--supervisor")


@contextmanager
def awake(ctx: Context) -> Iterator[None]:
    """Each of these ends by itself with this process."""
    pid, job = str(os.getpid()), f"awake-{new_id()}"
    ways = (
        ("caffeinate", "-i", "-w", pid),
        (
            "systemd-inhibit",
            "--no-ask-password",
            "--what=idle:sleep",
            "--why=covey go",
            "tail",
            f"--pid={pid}",
            "-f",
            os.devnull,
        ),
    )
    argv = next((way for way in ways if shutil.which(way[0], path=ctx.env.get("PATH"))), None)
    if argv is not None:
        ctx.runner.start(Job(id=job, argv=argv, cwd="/", env=inherited(ctx.env), timeout=0))
    try:
        yield
    finally:
        if argv is not None:
            ctx.runner.end([job])
            ctx.runner.forget(job)
