"""One module for each CLI, with a class of the same name. Each is imported on first use."""
