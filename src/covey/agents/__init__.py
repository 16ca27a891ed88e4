"""The built-in agents, and what is particular to each CLI."""
