import click


@click.command()
def spec() -> None:
    """List and check specs."""
