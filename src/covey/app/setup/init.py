"""`covey init`: a first config from the project's own files. It only ever adds."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import tomlkit

from covey.app.context import Context
from covey.app.setup.agents import installed_agents
from covey.app.setup.config import REPOSITORY_CONFIG
from covey.app.setup.editing import editing_config
from covey.app.setup.trust import trust_only, trust_the_folder
from covey.core.config.reading import settings
from covey.core.detect import Proposal, proposals
from covey.core.errors import UsageError

_HEADER = "# Covey's settings for this repository. `covey config show` lists them all.\n"
_NOTES = {
    "gates": "# Each must pass on the merged tree before the base moves.",
    "worktree": "# For each new worktree and gate checkout.",
}
_MOST_BYTES = 1 << 20


def config_path(ctx: Context) -> Path:
    if ctx.place.main is None:
        raise UsageError(
            "a bare repository reads its settings from the base branch",
            f"commit {REPOSITORY_CONFIG} there, or use your own config file",
        )
    return ctx.place.main / REPOSITORY_CONFIG


def propose(ctx: Context) -> list[Proposal]:
    """Only for what neither config file sets."""
    main = config_path(ctx).parents[1]

    def read(name: str) -> str | None:
        if not (main / name).is_file():
            return "" if (main / name).is_dir() else None
        with (main / name).open("rb") as file:
            return file.read(_MOST_BYTES).decode("utf-8-sig", "replace")

    found = proposals(read, ctx.work.edits(main).ignored)
    # The most capable first, and a choice only where there is one.
    agents = sorted(
        installed_agents(ctx), key=lambda name: ctx.config.agents[name].fork_args is None
    )
    if len(agents) > 1:
        found.insert(0, Proposal("default_agent", agents[0], f"installed: {', '.join(agents)}"))
    known = {
        each.key
        for layer in (ctx.settings.user, ctx.settings.repository)
        for each in settings(layer)
    }
    return [each for each in found if each.key not in known]


def write(ctx: Context, accepted: Sequence[Proposal]) -> Context:
    """Trusts what it adds, but no earlier setting. Returns the context with the new settings."""
    with editing_config(ctx.env, config_path(ctx), [ctx.settings.user]) as document:
        if not document.text.strip():
            document.text = _first_text(accepted)
        else:
            for each in accepted:
                document.put(each.key.split("."), each.value)
    fresh = ctx.with_environment(ctx.env)
    trust_only(fresh, {each.key: each.value for each in accepted})
    trust_the_folder(fresh)
    return fresh


def _first_text(accepted: Sequence[Proposal]) -> str:
    def table_of(each: Proposal) -> str:
        return each.key.rpartition(".")[0]

    text = _HEADER
    for table, group in groupby(sorted(accepted, key=table_of), table_of):
        text += "\n" + "".join(
            f"{line}\n" for line in (_NOTES.get(table), table and f"[{table}]") if line
        )
        for each in group:
            line = tomlkit.dumps({each.key.rpartition(".")[2]: each.value}).strip()
            text += f"{line}  # {each.why}\n"
    if not any(table_of(each) == "gates" for each in accepted):
        text += f'\n{_NOTES["gates"]}\n# [gates]\n# test = "make test"\n'
    return text
