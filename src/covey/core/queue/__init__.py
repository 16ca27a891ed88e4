"""The merge queue's decisions."""
