"""What Covey itself says to agents: one template file for each occasion.

A project replaces one with `.agents/skills/covey-<occasion>/SKILL.md` in its main checkout.
"""

import re
from pathlib import Path

from covey.app.context import Context
from covey.core.launch import decode_prompt
from covey.core.templates import fill

_FRONT_MATTER = re.compile(r"\A---[ \t]*\n.*?\n---[ \t]*(\n|\Z)", re.S)


def render(ctx: Context, occasion: str, **values: str) -> str:
    path = ctx.place.home / ".agents" / "skills" / f"covey-{occasion}" / "SKILL.md"
    if not path.is_file():
        path = Path(__file__).with_name(f"{occasion}.md")
    with path.open("rb") as file:
        template = _FRONT_MATTER.sub("", decode_prompt(file))
    return fill(template, values).strip().replace("\0", "")
