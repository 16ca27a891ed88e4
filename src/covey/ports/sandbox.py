"""Confining a program to its own checkout."""

from typing import Protocol


class Sandbox(Protocol):
    pass
