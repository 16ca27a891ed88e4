"""The config files, and what is left to go by if one of them is broken."""

import os
from collections.abc import Iterator, Mapping

from covey.agents.catalog import builtin
from covey.app.context import Context
from covey.app.doctor.findings import Finding, Patient, of_error
from covey.app.setup.importing import other_configs, users_configs
from covey.app.setup.roster import user_settings
from covey.app.setup.trust import untrusted
from covey.core.config.reading import Layer, combine
from covey.core.errors import CoveyError
from covey.core.text import listed

_SKIPPED = "commands, specs, the sandbox and the broker are checked once the config loads"


def read(env: Mapping[str, str], ctx: Context | None) -> tuple[Patient, list[Finding], bool]:
    """The last says whether all of it loads."""
    skipped = [Finding("skipped", "warn", _SKIPPED, "correct it first")] if ctx else []
    try:
        own = user_settings(env)
    except (CoveyError, OSError) as error:
        bare = combine([builtin()])
        return Patient(env, ctx, bare, bare), [of_error("user", error), *skipped], False
    found = [_loaded("user", own.user)]
    patient = Patient(env, ctx, own.config, own.config)
    if ctx is None:
        return patient, found, True
    try:
        found.append(_loaded("repository", ctx.settings.repository))
    except (CoveyError, OSError) as error:
        return patient, [*found, of_error("repository", error), *skipped], False
    if pending := untrusted(ctx):
        detail = f"not trusted yet: {listed(change.key for change in pending)}"
        found.append(Finding("trust", "warn", detail, "review them with `covey trust`"))
    trusted = own.config if pending else ctx.config
    return Patient(env, ctx, ctx.config, trusted), [*found, *_unimported(ctx)], True


def _loaded(name: str, layer: Layer) -> Finding:
    there = layer.values or os.path.exists(layer.origin)
    return Finding(name, "ok", layer.origin if there else "no file; the defaults hold")


def _unimported(ctx: Context) -> Iterator[Finding]:
    if not ctx.settings.repository.values:
        for path in other_configs(ctx)[len(users_configs(ctx.env)) :]:
            yield Finding("import", "warn", f"Covey does not read {path}", "run `covey import`")
