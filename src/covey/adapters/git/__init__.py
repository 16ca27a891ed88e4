"""The repository ports, through git's own commands."""
