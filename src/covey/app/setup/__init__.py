"""Configuration and trust."""
