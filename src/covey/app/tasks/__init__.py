"""The life of a task and its worktree."""
