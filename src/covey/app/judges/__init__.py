"""Gates that are an agent's verdict."""
