"""What Covey itself says to agents: one template file for each occasion."""

from pathlib import Path

from covey.core.templates import fill


def render(template: str, **values: str) -> str:
    return fill(
        Path(__file__).with_name(f"{template}.md").read_text(encoding="utf-8"), values
    ).strip()
