"""Turning what a program wrote to a terminal into lines that can be read from top to bottom."""
