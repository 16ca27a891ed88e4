"""The tools on the official SDK, which takes most of a second to import."""

from collections.abc import Awaitable, Callable, Sequence
from importlib.metadata import version
from typing import Any

import anyio.to_thread
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext

from covey.app.context import Context
from covey.core.errors import CoveyError
from covey.core.text import escaped, one_line
from covey.entry.mcp import orchestrator
from covey.entry.mcp.tool import MAX_CHARACTERS, Tool

Request = ServerRequestContext[Any, Any]
Run = Callable[[Request, Tool], Awaitable[str]]


def build_server(
    name: str, instructions: str, tools: Sequence[type[Tool]], run: Run
) -> Server[Any]:
    by_name = {tool.name: tool for tool in tools}
    listing = list(map(_described, tools))

    async def list_tools(request: Request, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=listing)

    async def call_tool(
        request: Request, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if (tool := by_name.get(params.name)) is None:
            raise MCPError(types.INVALID_PARAMS, f"there is no tool {one_line(params.name)}")
        try:
            text, failed = await run(request, tool.given(params.arguments or {})), False
        except CoveyError as error:
            text, failed = escaped(f"{error.cause}\n{error.remedy}".strip()[:MAX_CHARACTERS]), True
        except OSError as error:
            text, failed = one_line(str(error), 1000), True
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)

    return Server(
        name,
        version=version("covey"),
        instructions=instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


async def orchestrate(ctx: Context, tool: Tool) -> str:
    """A call that is cancelled ends what it runs, as Ctrl-C does for a command."""
    fresh = await anyio.to_thread.run_sync(ctx.with_environment, ctx.env)

    def run() -> str:
        try:
            return orchestrator.run_afresh(fresh, tool)
        finally:
            fresh.store.close()

    try:
        return await anyio.to_thread.run_sync(run, abandon_on_cancel=True)
    finally:
        fresh.stopping.set()


def _described(tool: type[Tool]) -> types.Tool:
    hints = types.ToolAnnotations(
        read_only_hint=tool.read_only, destructive_hint=tool.destructive, open_world_hint=False
    )
    return types.Tool(
        name=tool.name,
        description=tool.description(),
        input_schema=tool.schema(),
        annotations=hints,
    )
