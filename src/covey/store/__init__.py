"""Covey's own state: one SQLite file, and the locks and files around it."""
