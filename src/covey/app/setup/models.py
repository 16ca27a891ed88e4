"""Checking a model's name before an agent is paid to fail on it."""

from functools import cache

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.setup.agents import find_program
from covey.app.setup.trust import untrusted
from covey.core.errors import UsageError
from covey.core.text import escaped, listed, nearest, one_line, printable


@cache
def validate_model(ctx: Context, agent: str, model: str) -> None:
    """Raises if the agent has `validate_model`, and that does not list the model.

    A list that cannot be had, as when its service is down, refuses nothing.
    """
    if not ctx.config.agents[agent].validate_model.strip():
        return
    known, problem = _models(ctx, agent, model)
    if problem:
        ctx.notify(f"the model {escaped(model)} was not checked: {problem}")
    elif model not in known:
        raise UsageError(
            f"agent {agent} has no model {escaped(model)}",
            f"{nearest(model, known)}it lists {listed(known, 20)}",
        )


def _models(ctx: Context, name: str, wanted: str) -> tuple[list[str], str | None]:
    """Those that it lists, and why that is not all of them."""
    # Few starts name a model, and the others should not pay for these.
    from covey.app.setup.info import lines_of, model_on
    from covey.app.setup.probes import ask
    from covey.app.setup.roster import words

    if untrusted(ctx):
        return [], "the repository's settings are not trusted yet"
    agent, key = ctx.config.agents[name], f"agents.{name}.validate_model"
    program, *args = words(agent.validate_model, key)
    if (
        not program
        or (path := find_program(replace(agent, command=program), ctx.place.home, ctx.env)) is None
    ):
        raise UsageError(
            f"{key} needs the program {program}, which was not found", 'correct it, or set it to ""'
        )
    for caching in ("use", "refresh"):
        # Some CLIs list only the providers whose keys they see.
        answer = ask(ctx, name, key, (path, *args), caching=caching, with_keys=True)
        lines = (printable(line).strip() for line in lines_of(answer))
        names = (model.id if (model := model_on(line)) else line for line in lines)
        known = [each for each in names if len(each.split()) == 1]
        if wanted in known or not answer.cached:  # It may be newer than the list that was kept.
            break
    command = f"`{agent.validate_model}`"
    if answer.error:
        return known, f"{command} {answer.error}: {one_line(answer.stderr)}".removesuffix(": ")
    if wanted not in known and (answer.stdout_truncated or not known):
        return known, f"{command} printed {'more than 1 MiB' if known else 'no model'}"
    return known, None
