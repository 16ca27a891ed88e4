import click


@click.group()
def agent() -> None:
    """List, add, remove, query and set up agents."""
