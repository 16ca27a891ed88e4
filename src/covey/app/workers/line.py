"""A worker's line to the broker: its address, its token, its hook and its spool."""

import json
import shlex
import sys
from contextlib import suppress
from pathlib import Path

from covey.app.context import Context
from covey.core.config.sandbox import combined
from covey.core.errors import CoveyError
from covey.core.task import Task

_HOOK = Path(__file__).parents[2] / "entry" / "hook.py"


def spool_of(ctx: Context, task: Task) -> Path:
    return ctx.folder.scratch / task.id / "spool"


def line_variables(ctx: Context, task: Task) -> dict[str, str]:
    """Starts the broker if it has to."""
    if not ctx.config.broker.enabled:
        return {}
    address = ctx.broker.ensure(ctx.config.broker)
    with suppress(OSError):  # Whatever the last worker has put in the folder's place.
        spool_of(ctx, task).unlink()
    spool_of(ctx, task).mkdir(0o700, parents=True, exist_ok=True)
    port = {} if _is_offline(ctx, task) else {"COVEY_BROKER_URL": address.url}
    return port | {
        "COVEY_BROKER_SOCKET": str(address.socket),
        "COVEY_SPOOL": str(spool_of(ctx, task)),
        "COVEY_HOOK": shlex.join([sys.executable, "-I", "-S", str(_HOOK)]),
    }


def _is_offline(ctx: Context, task: Task) -> bool:
    """Then the socket is all that it can reach."""
    own = ctx.config.agents[task.agent].sandbox
    policy = combined(ctx.config.sandbox, own, ctx.config.permissions)
    return bool(policy.enabled) and policy.offline


def environment_file(ctx: Context, owner: str) -> Path:
    """Of a launch; or, while it dozes, of a task."""
    return ctx.folder.launches / f"{owner}.env"


def keep_environment(ctx: Context, task: Task, launch: str) -> None:
    """The launching command's, for the broker to wake the worker with."""
    environment_file(ctx, task.id).unlink(missing_ok=True)
    environment_file(ctx, launch).touch(0o600)
    environment_file(ctx, launch).write_text(json.dumps(dict(ctx.env)))


def revive_broker(ctx: Context) -> None:
    """After something has killed it, loop and all, while workers run."""
    from covey.app.setup.trust import untrusted
    from covey.app.workers.company import is_alive

    alive = any(is_alive(ctx, task) for task in ctx.store.tasks() if task.worker)
    with suppress(CoveyError):  # The command in hand may be the one that puts the settings right.
        if alive and ctx.config.broker.enabled and not untrusted(ctx):
            ctx.broker.ensure(ctx.config.broker)
