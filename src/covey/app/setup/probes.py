"""Asking an agent's program a question: bounded in time and size, and remembered for a while."""

import os
import time
import uuid
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from covey.agents.catalog import MARKERS
from covey.app.context import Context
from covey.app.setup.trust import require_trust
from covey.app.tasks.ownership import honour_requests
from covey.core.config.agent import Agent
from covey.core.config.values import Args
from covey.core.job import Job
from covey.core.launch import inherited
from covey.core.templates import fill
from covey.core.verdict import digest
from covey.store.database import Shelf
from covey.store.folder import new_id
from covey.wire.agents import Answer

Caching = Literal["use", "refresh", "off"]

TIMEOUT_SECONDS = 30
MAX_BYTES = 1 << 20
_RUNAWAY_BYTES = 16 * MAX_BYTES
_PASSED = frozenset(
    {"PATH", "HOME", "SHELL", "TERM", "LANG", "LANGUAGE", "TMPDIR", "TMP", "TEMP"}
    | {"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"}
)


class _Kept(Struct, frozen=True):
    command: str
    """A digest, since the environment may hold a secret."""
    answer: Answer


class _Runaway(Exception):
    pass


def ask(
    ctx: Context,
    name: str,
    key: str,
    command: Args,
    *,
    ttl: float | None = None,
    caching: Caching = "use",
    with_keys: bool = False,
) -> Answer:
    """`command` starts with a full path. Only a success is remembered.

    `with_keys` gives it the caller's variables, as a worker would have them.
    """
    require_trust(ctx)
    small = _environment(ctx, ctx.config.agents[name])
    env = inherited(ctx.env, MARKERS) | small if with_keys else small
    usual = ctx.config.agent_info.cache_ttl
    seconds = float(usual if ttl is None or not usual else ttl)
    if caching == "off" or not seconds:
        return _run(ctx, key, command, env)
    shelf, slot = Shelf(ctx.store, "probe", _Kept), f"{name}/{key}"
    effective, asked = _fingerprint(command, small), time.time()
    # Of those who ask at once, one runs the program and the others take its answer.
    with ctx.folder.lock(f"probe {slot}").hold():
        kept, now = shelf.get(slot), time.time()
        oldest = asked if caching == "refresh" else now - seconds
        if kept and kept.command == effective and oldest < kept.answer.time <= now:
            return replace(kept.answer, cached=True, expires=kept.answer.time + seconds)
        answer = _run(ctx, key, command, env)
        if answer.error:
            return answer
        shelf.put(slot, _Kept(effective, answer))
        return replace(answer, expires=answer.time + seconds)


def _environment(ctx: Context, agent: Agent) -> dict[str, str]:
    passed = {k: v for k, v in ctx.env.items() if k in _PASSED or k.startswith("LC_")}
    return passed | agent.env | {"COVEY_PROBE": "1"}


def _fingerprint(command: Args, env: dict[str, str]) -> str:
    """An upgrade of the program changes it; another terminal does not."""
    program = os.stat(command[0])
    variables = sorted(pair for pair in env.items() if pair[0] != "TERM")
    return digest(ascii((command, variables, program.st_ino, program.st_mtime_ns, program.st_size)))


def _run(ctx: Context, key: str, command: Args, env: dict[str, str]) -> Answer:
    # Outside the repository, from which an agent would load settings and plug-ins.
    folder = ctx.folder.scratch / "probe"
    folder.mkdir(0o700, parents=True, exist_ok=True)
    job = f"probe-{new_id()}"
    identity = {
        "agent_session_id": str(uuid.uuid4()),
        "session_id": job,
        "session_name": "probe",
        "worktree_path": str(folder),
    }
    argv = (command[0], *(fill(arg, identity) for arg in command[1:]))
    files = ctx.runner.output(job), ctx.runner.errors(job)
    interrupted = honour_requests(ctx)

    def watch() -> None:
        interrupted()
        if any(file.stat().st_size > _RUNAWAY_BYTES for file in files):
            raise _Runaway

    status: int | None = None
    ctx.runner.start(
        Job(id=job, argv=argv, cwd=str(folder), env=env, timeout=TIMEOUT_SECONDS, split_errors=True)
    )
    try:
        ending = ctx.runner.wait(job, watch)
        status = ending.status if ending.kind == "exited" else None
        late = f" after {TIMEOUT_SECONDS} s" if ending.kind == "timeout" else ""
        error = None if ending.ok else f"{ending}{late}"
    except _Runaway:
        error = "was ended for writing far more than 1 MiB"
    finally:
        (stdout, more_stdout), (stderr, more_stderr) = map(_head, files)
        ctx.runner.forget(job)
    return Answer(
        key=key,
        command=argv,
        stdout=stdout,
        stderr=stderr,
        stdout_truncated=more_stdout,
        stderr_truncated=more_stderr,
        exit_code=status,
        error=error,
        time=time.time(),
    )


def _head(path: Path) -> tuple[str, bool]:
    with path.open("rb") as file:
        return file.read(MAX_BYTES).decode(errors="replace"), bool(file.read(1))
