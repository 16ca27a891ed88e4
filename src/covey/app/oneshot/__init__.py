"""Agent runs that only read, and end with one reply: the judges and the orchestrator."""
