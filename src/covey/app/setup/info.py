"""`covey agent info`: what `[agents.<name>.info]` asks, with each answer in its format."""

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.parallel import each
from covey.app.setup.agents import runnable_agent
from covey.app.setup.probes import Caching, ask
from covey.core.errors import CoveyError, UsageError
from covey.core.text import listed, nearest, printable
from covey.wire.agents import Answer, Model


def agent_info(
    ctx: Context, name: str, key: str | None, caching: Caching
) -> list[Answer | CoveyError]:
    """Every key, unless one is named."""
    agent = runnable_agent(ctx, name, headless=False)
    probes = agent.probes
    if not probes:
        raise UsageError(
            f"agent {name} has no info commands",
            f'add one under [agents.{name}.info], such as version = ["--version"]',
        )
    if key is not None and key not in probes:
        raise UsageError(
            f"agent {name} has no info key {key}",
            f"{nearest(key, probes)}it has {listed(probes, 20)}",
        )

    def answer(key: str) -> Answer:
        probe = probes[key]
        command = (*agent.program, *probe.args)
        found = ask(ctx, name, key, command, ttl=probe.cache_ttl, caching=caching)
        return _formatted(replace(found, format=probe.format))

    return each(ctx, answer, list(probes) if key is None else [key])


def lines_of(answer: Answer) -> list[str]:
    """Without one that was cut short."""
    lines = answer.stdout.replace("\r\n", "\n").split("\n")
    return lines[:-1] if answer.stdout_truncated or not lines[-1] else lines


def model_on(line: str) -> Model | None:
    name, dash, description = printable(line).partition(" - ")
    return Model(name.strip(), description.strip()) if dash and name.strip() else None


def _formatted(answer: Answer) -> Answer:
    streams = {"stdout": answer.stdout_truncated, "stderr": answer.stderr_truncated}
    warnings = [f"its {stream} was cut at 1 MiB" for stream, cut in streams.items() if cut]
    if answer.format == "lines" and not answer.error:
        answer = replace(answer, lines=lines_of(answer))
    elif answer.format == "model_list" and not answer.error:
        answer = replace(answer, models=list(filter(None, map(model_on, lines_of(answer)))))
        if not answer.models:
            warnings.append("no line of its output has the form `id - description`")
    return replace(answer, warnings=warnings)
