"""Reading what judges say, and the facts that they are given."""
