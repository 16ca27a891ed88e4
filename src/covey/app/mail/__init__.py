"""Messages between workers and people, and what waits for a person."""
