"""The drive loop's decisions."""
