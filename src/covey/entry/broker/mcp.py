"""`/mcp`. The SDK is loaded at the first request, on a thread, while hooks are still answered."""

import asyncio
from typing import TYPE_CHECKING

from starlette.types import Receive, Scope, Send

from covey.app.broker.service import Service

if TYPE_CHECKING:
    from mcp.server.streamable_http_manager import StreamableHTTPSessionManager as Manager


class McpEndpoint:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._managers: dict[bool, Manager] = {}
        self._keepers: list[asyncio.Task[None]] = []
        self._loading = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        for_workers = scope["state"]["caller"].task is not None
        async with self._loading:
            if for_workers not in self._managers:
                manager, up = await asyncio.to_thread(self._load, for_workers), asyncio.Event()
                self._keepers.append(asyncio.create_task(_keep(manager, up)))
                await up.wait()
                self._managers[for_workers] = manager
        await self._managers[for_workers].handle_request(scope, receive, send)

    def _load(self, for_workers: bool) -> "Manager":
        from covey.entry.mcp.http import manager

        return manager(self._service, for_workers=for_workers)


async def _keep(manager: "Manager", up: asyncio.Event) -> None:
    """It has to be entered in a task that outlives every request."""
    async with manager.run():
        up.set()
        await asyncio.Future()
