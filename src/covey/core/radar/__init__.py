"""The conflict radar's findings and decisions."""
