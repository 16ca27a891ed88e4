"""Decisions about worktrees and what is in them."""
