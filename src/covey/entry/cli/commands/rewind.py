import click


@click.command()
def rewind() -> None:
    """Go back to the end of an earlier turn."""
