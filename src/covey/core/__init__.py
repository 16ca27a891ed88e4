"""Types and pure decisions: no I/O and no clock."""
