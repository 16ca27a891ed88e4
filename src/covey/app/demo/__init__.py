"""`covey demo`: a sample project for the real engine to work on."""

import json
import os
import sys
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from covey.app.context import Context
from covey.app.setup.config import REPOSITORY_CONFIG
from covey.app.setup.trust import trust
from covey.app.shell import shell_job, tail
from covey.app.tasks.create import add_task

TEST = "python3 -m unittest"
_HERE = Path(__file__).parent


def environment(
    env: Mapping[str, str], scratch: Path, *, scripted: bool, kept: bool
) -> dict[str, str]:
    """The demo leaves nothing in the user's state folder, and needs none of their settings."""
    own = {"PATH": os.pathsep.join([os.path.dirname(sys.executable), env.get("PATH", os.defpath)])}
    if not kept:
        own["XDG_STATE_HOME"] = str(scratch / "state")
    return {**env, **own, **({"XDG_CONFIG_HOME": str(scratch / "config")} if scripted else {})}


def write_project(path: Path) -> None:
    agent = json.dumps([sys.executable, "-I", str(_HERE / "agent.py")], ensure_ascii=False)
    config = (
        'base_branch = "main"\n\n'
        f"[gates]\ntest = {json.dumps(TEST)}\njobs = 2\n\n"
        f"[agents.scripted]\ncommand = {agent}\nheadless_args = []\n"
    )
    for name, text in (_script()["files"] | {REPOSITORY_CONFIG: config}).items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_text(text, encoding="utf-8")


def queue_tasks(ctx: Context, agent: str | None) -> dict[str, str]:
    """Returns their prompts."""
    trust(ctx)
    prompts = {name: task["prompt"] for name, task in _script()["tasks"].items()}
    for name, prompt in prompts.items():
        add_task(ctx, name, prompt, agent=agent or "scripted")
    return prompts


def story(ctx: Context) -> Iterator[str]:
    """What the gates caught, read from the event log."""
    events = ctx.store.events()
    for event in [each for each in events if each.type == "conflict"][:1]:
        pair, files = " and ".join(event.data["between"]), ", ".join(event.data["files"])
        yield f"The radar saw {pair} collide in {files}, and told both."
    for event in (each for each in events if each.type == "stage" and each.data["to"] == "fixing"):
        if event.data["from"] != "approved":
            yield f"{event.task} was red, and its agent was sent the output to fix it."
        elif event.data["reason"].startswith("it conflicts"):
            yield f"{event.task} conflicted with what had landed, and its agent resolved that."
        else:
            yield f"{event.task} passed alone but failed with what had landed before it,"
            yield f"  so {ctx.base} stayed put until its agent had adapted it."


def test_the_base(ctx: Context) -> tuple[bool, str]:
    ctx.runner.start(shell_job(ctx, "demo", TEST, ctx.place.home, 60, {}))
    return ctx.runner.wait("demo").ok, tail(ctx.runner.output("demo"), 3)


def _script() -> dict[str, Any]:
    return tomllib.loads((_HERE / "script.toml").read_text(encoding="utf-8"))
