"""Finding conflicts between tasks while they are still being written."""
