"""Spares, the trash, and what else Covey keeps on the disk."""
