"""Times Covey beside the tools that it replaces. Run `python -m bench --list` from the root."""
