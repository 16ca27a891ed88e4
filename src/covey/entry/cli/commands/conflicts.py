import click


@click.command()
def conflicts() -> None:
    """Show which tasks conflict."""
