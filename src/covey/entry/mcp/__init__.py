"""MCP: one set of tools, served by the broker over HTTP and by `covey mcp` on stdio."""
