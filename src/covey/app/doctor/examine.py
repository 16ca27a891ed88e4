"""All the checks, side by side. One that breaks does not hide the others."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from covey.app.context import Context
from covey.app.doctor import agents, commands, config, machine, services, specs, tasks
from covey.app.doctor.findings import Finding, Patient, of_error
from covey.core.errors import CoveyError, NoRepository
from covey.wire.doctor import Check

Checker = Callable[[], Iterable[Finding]]


def examine(env: Mapping[str, str], opener: Callable[[], Context]) -> tuple[Patient, list[Check]]:
    ctx, opening = _open(opener)
    patient, files, sound = config.read(env, ctx)
    groups: list[tuple[str, Checker]] = [
        ("tools", partial(machine.tools, env)),
        ("repository", partial(machine.repository, ctx, sound) if ctx else lambda: opening),
        ("config", lambda: files),
        ("agents", partial(agents.check, patient)),
    ]
    if ctx and sound:
        groups += [
            ("commands", partial(commands.check, ctx)),
            ("specs", partial(specs.check, ctx)),
            ("sandbox", partial(services.sandbox, ctx)),
            ("broker", partial(services.broker, ctx)),
        ]
    if ctx:
        groups += [("tasks", partial(tasks.check, ctx)), ("disk", partial(machine.disk, ctx))]
    with ThreadPoolExecutor(len(groups)) as pool:
        found = pool.map(lambda group: checks(*group), groups)
    return patient, [check for group in found for check in group]


def checks(group: str, checker: Checker) -> list[Check]:
    found: list[Finding] = []
    try:
        found.extend(checker())
    except (CoveyError, OSError) as error:
        found.append(of_error(group, error))
    return [
        Check(group=group, name=name, status=status, detail=detail, remedy=remedy or None)
        for name, status, detail, remedy in found
    ]


def _open(opener: Callable[[], Context]) -> tuple[Context | None, list[Finding]]:
    try:
        return opener(), []
    except NoRepository as error:
        return None, [of_error("repository", error, "warn")]
    except (CoveyError, OSError) as error:
        return None, [of_error("repository", error)]
