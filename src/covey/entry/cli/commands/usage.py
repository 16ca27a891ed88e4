import click


@click.command()
def usage() -> None:
    """Show tokens and cost."""
