"""Settings: their types, how they are read, and which of them need trust."""
