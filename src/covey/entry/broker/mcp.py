"""MCP over HTTP."""

from starlette.types import Receive, Scope, Send

from covey.app.broker.service import Service
from covey.entry.broker.guard import refusal


class McpEndpoint:
    def __init__(self, service: Service) -> None:
        self._service = service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await refusal(404, "no MCP")(scope, receive, send)
