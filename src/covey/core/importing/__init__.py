"""Other tools' configs, said in Covey's settings."""
