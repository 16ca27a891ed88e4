"""Checking a model's name before an agent is paid to fail on it."""

from covey.app.context import Context


def validate_model(ctx: Context, agent: str, model: str) -> None:
    """Raises if the agent has `validate_model`, and that does not list the model."""
