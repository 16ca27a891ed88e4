"""What the broker knows and carries."""
