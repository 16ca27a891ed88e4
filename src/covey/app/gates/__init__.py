"""Checking a commit in a checkout of Covey's own."""
