"""MCP on stdio: for an orchestrator, or for a worker whose agent cannot speak it over HTTP."""

from contextlib import suppress
from typing import Any

import anyio.to_thread
import msgspec
import psutil
from mcp import stdio_server
from mcp.server import Server

from covey.app.context import Context
from covey.core.config.broker import Mcp
from covey.core.errors import CoveyError
from covey.entry.broker import client
from covey.entry.mcp import orchestrator, worker
from covey.entry.mcp.server import Request, build_server, orchestrate
from covey.entry.mcp.tool import Tool

_HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "covey mcp", "version": "1"},
}


def serve_orchestrator(ctx: Context) -> None:
    async def run(request: Request, tool: Tool) -> str:
        return await orchestrate(ctx, tool)

    name = ctx.config.mcp.name
    if _below_a_worker(ctx):
        _serve(build_server(name, "A Covey worker does not orchestrate.", (), run))
    else:
        _serve(build_server(name, orchestrator.INSTRUCTIONS, orchestrator.tools(ctx), run))


def serve_worker() -> None:
    """It never opens the store or the settings, which a sandboxed worker cannot reach."""

    async def run(request: Request, tool: Tool) -> str:
        return await anyio.to_thread.run_sync(_through_the_broker, tool)

    client.require_broker()
    name = Mcp().name
    with suppress(CoveyError):  # Letters can be spooled until it is back.
        name = _forward("initialize", _HELLO)["serverInfo"]["name"]
    _serve(build_server(name, worker.INSTRUCTIONS, worker.TOOLS, run))


def _through_the_broker(tool: Tool) -> str:
    if isinstance(tool, worker.Say):
        return client.post(tool.letter())
    result = _forward("tools/call", {"name": tool.name, "arguments": tool})
    text: str = result["content"][0]["text"]
    if result.get("isError"):
        raise CoveyError(text)
    return text


def _forward(method: str, params: object) -> Any:
    body = msgspec.json.encode({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
    reply = client.fetch("POST", "/mcp", body)
    if "error" in reply:
        raise CoveyError(reply["error"]["message"])
    return reply["result"]


def _below_a_worker(ctx: Context) -> bool:
    """An agent loads the user's own MCP servers as a worker too, and Codex hides the token."""
    for parent in psutil.Process().parents():
        with suppress(psutil.Error):
            worktree = parent.environ().get("COVEY_WORKTREE")
            if worktree and worktree in (task.worktree for task in ctx.store.tasks()):
                return True
    return False


def _serve(server: Server[Any]) -> None:
    async def serve() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(serve)
