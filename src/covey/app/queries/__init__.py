"""Reads: they take no lock and move no stage."""
