"""Approving heads and moving the base."""
