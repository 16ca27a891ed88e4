"""Asking which branches, specs and agents. prompt_toolkit is slow to import, so it loads late."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import click

from covey.core.text import escaped, one_line

if TYPE_CHECKING:
    from prompt_toolkit import Application

T = TypeVar("T")
# A default would stay marked after the pointer has left it.
_STYLE = [("selected", "noreverse"), ("answer", "fg:ansicyan nobold")]


def pick_branches(local: Sequence[str], remote: Sequence[str]) -> list[str]:
    """At least one name, in the order picked. One that is in neither list is a new branch."""
    from covey.entry.cli.branch_picker import BranchPicker

    return _answer(BranchPicker(local, remote).application())


def pick_agents(
    branches: Sequence[str], agents: Mapping[str, str], default: str | None
) -> dict[str, str]:
    """An agent's name for each branch. `agents` maps names to display names."""
    if len(agents) == 1:
        return dict.fromkeys(branches, next(iter(agents)))
    titles = {
        name: one_line(name if title == name else f"{title} ({name})")
        for name, title in agents.items()
    }
    ways = {"same": "The same for all", "each": "One for each"}
    if len(branches) > 1 and _select("Agents", ways, None) == "same":
        return dict.fromkeys(branches, _select("Agent for all", titles, default))
    return {each: _select(f"Agent for {escaped(each)}", titles, default) for each in branches}


def pick_specs(titles: Mapping[str, str]) -> list[str]:
    """At least one."""
    import questionary

    width = max(map(len, titles))
    asked = questionary.checkbox(
        "Specs",
        [
            questionary.Choice(
                f"{escaped(name):{width}}  {one_line(title, 60) * (title != name)}", name
            )
            for name, title in titles.items()
        ],
        instruction="(space picks, a picks all, enter starts)",
        pointer="❯",
        validate=lambda picked: bool(picked) or "Pick one with the space bar",
        style=questionary.Style(_STYLE),
    )
    return list(_answer(asked.application))


def _select(question: str, titles: Mapping[str, str], default: str | None) -> str:
    import questionary

    asked = questionary.select(
        question,
        [questionary.Choice(title, value) for value, title in titles.items()],
        default=default if default in titles else None,
        instruction=" ",
        pointer="❯",
        style=questionary.Style(_STYLE),
    )
    return str(_answer(asked.application))


def _answer(application: "Application[T]") -> T:
    from prompt_toolkit.key_binding import KeyBindings, merge_key_bindings

    keys = KeyBindings()

    @keys.add("escape", eager=True)
    @keys.add("c-c", eager=True)
    def _(_: Any) -> None:
        application.erase_when_done = True
        application.exit(exception=KeyboardInterrupt)

    application.key_bindings = merge_key_bindings([application.key_bindings or KeyBindings(), keys])
    application.ttimeoutlen = 0.05  # How long Esc waits to see whether it begins an arrow key.
    try:
        return application.run()
    except (KeyboardInterrupt, EOFError):
        raise click.Abort from None
