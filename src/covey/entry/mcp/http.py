"""MCP in the broker. It keeps no session, so a restart breaks none."""

import asyncio
from functools import partial

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from covey.app.broker.reports import MAX_BODY_BYTES
from covey.app.broker.service import Service
from covey.entry.mcp import orchestrator, worker
from covey.entry.mcp.server import Request, build_server, orchestrate
from covey.entry.mcp.tool import Seat, Tool


def manager(service: Service, *, for_workers: bool) -> StreamableHTTPSessionManager:
    ctx = service.ctx

    async def as_worker(request: Request, tool: Tool) -> str:
        assert request.request is not None
        task = request.request.state.caller.task
        seat = Seat(ctx, task.name, partial(service.reports.post, task))
        return await asyncio.to_thread(tool.result, seat)

    async def as_orchestrator(request: Request, tool: Tool) -> str:
        with service.occupied():
            return await orchestrate(ctx, tool)

    role, run = (worker, as_worker) if for_workers else (orchestrator, as_orchestrator)
    tools = worker.TOOLS if for_workers else orchestrator.tools(ctx)
    # The broker's guard has checked Host and Origin.
    return StreamableHTTPSessionManager(
        build_server(ctx.config.mcp.name, role.INSTRUCTIONS, tools, run),
        stateless=True,
        json_response=True,
        json_cancel_on_disconnect=True,
        max_request_body_size=MAX_BODY_BYTES,
    )
