"""The MCP SDK's own client, for tests that are not async."""

from contextlib import asynccontextmanager, contextmanager

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.rig.project import BIN


class Agent:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    @property
    def tools(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}

    def begin(self, tool, **arguments):
        """A future of the result."""
        return self.portal.start_task_soon(self.client.call_tool, tool, arguments)

    def __call__(self, tool, *, fails=False, **arguments):
        result = self.begin(tool, **arguments).result()
        assert result.is_error == fails, result.content
        return result.content[0].text


@contextmanager
def _connected(opening):
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(opening) as client:
        yield Agent(portal, client)


def over_http(url, token, mode="auto"):
    """`auto` begins with server/discover, as Claude Code does; `legacy` with initialize."""

    @asynccontextmanager
    async def opening():
        headers = {"Authorization": f"Bearer {token}"}
        # No connection is kept, since a test may kill the broker between two calls.
        limits = httpx2.Limits(max_keepalive_connections=0)
        async with (
            httpx2.AsyncClient(headers=headers, timeout=60, limits=limits, trust_env=False) as http,
            Client(streamable_http_client(f"{url}/mcp", http_client=http), mode=mode) as client,
        ):
            yield client

    return _connected(opening())


def over_stdio(project, env=None, argv=(BIN / "covey", "mcp"), mode="auto"):
    command, *args = map(str, argv)
    server = StdioServerParameters(
        command=command, args=args, env=project.env | (env or {}), cwd=project.path
    )
    return _connected(Client(server, mode=mode))
