"""For each CLI: how a launch is connected to the broker, and what its hook calls mean."""
