"""Use cases: plain functions that every entry calls."""
