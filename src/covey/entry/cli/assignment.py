"""The options by which several commands say who should do what."""

from collections.abc import Callable, Sequence
from typing import Any, BinaryIO, TypeVar

import click

from covey.core.errors import UsageError
from covey.core.launch import decode_prompt

F = TypeVar("F", bound=Callable[..., Any])

_AGENT = (
    click.option("--agent", "-a", metavar="NAME", help="The agent to run."),
    click.option("--model", "-m", metavar="NAME", help="Its model."),
    click.option(
        "--option",
        "-o",
        multiple=True,
        metavar="KEY=VALUE",
        help="Another of its options, such as reasoning_effort=high.",
    ),
)
_PROMPT = (
    click.option("--prompt", "-p", metavar="TEXT", help="What the agent should do."),
    click.option("--prompt-file", type=click.File("rb"), help="The same from a file; - is stdin."),
)


def assignment_options(*, prompt: bool) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for option in reversed((*(_PROMPT if prompt else ()), *_AGENT)):
            command = option(command)
        return command

    return decorate


def prompt_from(text: str | None, file: BinaryIO | None) -> str | None:
    if file is not None and text is not None:
        raise UsageError("--prompt and --prompt-file exclude each other", "give one of them")
    return text if file is None else decode_prompt(file)


def options_from(model: str | None, pairs: Sequence[str]) -> dict[str, str]:
    """A key alone is a switch."""
    parts = (pair.partition("=") for pair in pairs)
    options = {key.replace("-", "_"): value if sign else "true" for key, sign, value in parts}
    options = {key: "" if value == "false" else value for key, value in options.items()}
    return options | ({"model": model} if model else {})
