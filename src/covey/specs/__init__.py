"""One reader for each spec format."""
