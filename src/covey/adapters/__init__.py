"""Outside systems: git, tmux and processes."""
