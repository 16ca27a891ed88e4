"""Launching, following and stopping agents."""
