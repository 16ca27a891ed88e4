import click


@click.command()
def learnings() -> None:
    """Show what keeps going wrong."""
