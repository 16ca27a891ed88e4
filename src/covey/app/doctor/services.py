"""The sandbox and the broker."""

import shutil
import socket
from collections.abc import Iterator

from covey.app.context import Context
from covey.app.doctor.findings import Finding, of_error
from covey.app.setup.agents import installed_agents
from covey.app.workers.company import is_alive
from covey.core.config.sandbox import AgentSandbox, Sandbox, combined
from covey.core.errors import CoveyError
from covey.core.job import Command

_LOOPBACK = {"127.0.0.1": socket.AF_INET, "localhost": socket.AF_INET, "::1": socket.AF_INET6}


def sandbox(ctx: Context) -> Iterator[Finding]:
    config = ctx.config
    shared = combined(config.sandbox, AgentSandbox(), config.permissions)
    error = _obstacle(ctx, shared)
    if shared.enabled:
        network = "without the network" if shared.offline else "with the network"
        yield of_error("sandbox", error) if error else Finding("sandbox", "ok", f"on, {network}")
    elif config.permissions == "full-auto":
        detail = "off, so with full-auto agents run anything, unasked, with all your rights"
        yield Finding("sandbox", "warn", detail, "remove sandbox.enabled = false")
    else:
        would = (
            f"it would not work: {error.cause}" if error else "sandbox.enabled = true would work"
        )
        yield Finding("sandbox", "ok", f"off; {would}")
    for name in installed_agents(ctx):
        own = combined(config.sandbox, config.agents[name].sandbox, config.permissions)
        if shared.enabled and not own.enabled:
            detail = "the sandbox is off for it, so it runs with all your rights"
            yield Finding(name, "warn", detail, f"see [agents.{name}.sandbox]")
        elif own.enabled and not (shared.enabled and error) and (mine := _obstacle(ctx, own)):
            yield of_error(name, mine)


def _obstacle(ctx: Context, policy: Sandbox) -> CoveyError | None:
    """The command is only put together, as a launch would, and never run."""
    try:
        confined = ctx.sandbox.confine(
            Command(id="", argv=("true",), cwd="/", env={}), policy, [], ()
        )
    except CoveyError as error:
        return error
    if made := confined.env.get("TMPDIR"):
        shutil.rmtree(made)
    return None


def broker(ctx: Context) -> Iterator[Finding]:
    settings = ctx.config.broker
    if not settings.enabled:
        yield Finding("broker", "ok", "off, so there is no mail and no conflict radar")
        return
    if settings.bind not in _LOOPBACK and not settings.bind.startswith("127."):
        detail = f"other machines can reach it on {settings.bind}, unencrypted"
        yield Finding("bind", "warn", detail, "remove broker.bind, and use an SSH tunnel")
    log = ctx.folder.path / "broker" / "log"
    if ctx.broker.running():
        yield Finding("broker", "ok", "running")
    elif refusal := _port_refusal(settings.bind, settings.port):
        remedy = "remove broker.port to get a free one, or end what holds it"
        yield Finding(
            "broker", "fail", f"it cannot listen on port {settings.port}: {refusal}", remedy
        )
    elif any(is_alive(ctx, task) for task in ctx.store.tasks()):
        detail = "it is down while workers run, so their prompts do not reach the inbox"
        yield Finding("broker", "warn", detail, f"`covey start` brings it back; see {log}")
    else:
        yield Finding("broker", "ok", "not running; it starts with the first worker")


def _port_refusal(bind: str, port: int) -> str | None:
    if port and bind in _LOOPBACK:
        try:
            socket.create_server((bind, port), family=_LOOPBACK[bind]).close()
        except OSError as error:
            return str(error.strerror).partition(" (while")[0]
    return None
