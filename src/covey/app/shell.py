"""The user's own commands (gates, setup, hooks), run as jobs."""

import os
from collections.abc import Mapping
from pathlib import Path

from covey.app.context import Context
from covey.app.environment import environment_in
from covey.app.workers.sandbox import confined_job, confines_commands
from covey.core.job import Job
from covey.core.text import printable


def shell_job(
    ctx: Context, job: str, command: str, cwd: Path, timeout: float, env: Mapping[str, str]
) -> Job:
    """In the sandbox, wherever a confined agent may have written what it runs."""
    plain = Job(
        id=job,
        argv=("/bin/sh", "-c", command),
        cwd=str(cwd),
        env=environment_in(ctx, cwd) | dict(env),
        timeout=float(timeout),
    )
    of_coveys = cwd.is_relative_to(ctx.folder.path)
    if ctx.sandbox.encloses(cwd) or (of_coveys and confines_commands(ctx)):
        return confined_job(ctx, plain)
    return plain


def tail(path: Path, lines: int = 80, most: int = 12_000) -> str:
    """The end of a job's output, fit to show."""
    with path.open("rb") as file:
        file.seek(max(0, os.fstat(file.fileno()).st_size - most))
        text = printable(file.read(most).decode(errors="replace"))
    return "\n".join(text.strip("\n").split("\n")[-lines:])
