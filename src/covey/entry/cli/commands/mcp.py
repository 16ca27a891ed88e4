import click


@click.command()
def mcp() -> None:
    """Serve MCP on stdio."""
