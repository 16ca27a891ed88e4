"""Versioned contracts with other programs."""
