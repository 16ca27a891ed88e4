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
        env=_with_own_node_modules(ctx, cwd, environment_in(ctx, cwd)) | dict(env),
        timeout=float(timeout),
    )
    of_coveys = cwd.is_relative_to(ctx.folder.path)
    if ctx.sandbox.encloses(cwd) or (of_coveys and confines_commands(ctx)):
        return confined_job(ctx, plain)
    return plain


def _with_own_node_modules(ctx: Context, checkout: Path, env: dict[str, str]) -> dict[str, str]:
    """`npm run` and direnv put the main checkout's on these paths, and its links lead home."""
    main = ctx.place.main

    def own(entry: str) -> str:
        if main is None or "node_modules" not in entry or not os.path.isabs(entry):
            return entry
        folder = Path(entry).resolve()
        return str(checkout / folder.relative_to(main)) if folder.is_relative_to(main) else entry

    paths = (name for name in ("PATH", "NODE_PATH") if name in env)
    return env | {name: os.pathsep.join(map(own, env[name].split(os.pathsep))) for name in paths}


def tail(path: Path, lines: int = 80, most: int = 12_000) -> str:
    """The end of a job's output, fit to show."""
    with path.open("rb") as file:
        file.seek(max(0, os.fstat(file.fileno()).st_size - most))
        text = printable(file.read(most).decode(errors="replace"))
    return "\n".join(text.strip("\n").split("\n")[-lines:])
