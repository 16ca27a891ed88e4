"""A repository runs nothing until the user has trusted that exact content."""

from collections.abc import Mapping
from typing import Any

from covey.app.context import Context
from covey.core.config.trust import Change, changes, exact, guarded
from covey.core.errors import UsageError
from covey.core.text import listed


def untrusted(ctx: Context) -> list[Change]:
    return changes(ctx.store.trust.get("config") or {}, guarded(ctx.settings.repository))


def require_trust(ctx: Context) -> None:
    if pending := untrusted(ctx):
        raise UsageError(
            f"{ctx.settings.repository.origin} has settings that you have not trusted: "
            + listed(change.key for change in pending),
            "they can run programs or widen access; review them with `covey trust`",
        )


def trust(ctx: Context) -> None:
    """Trusts what this process read, and so what it showed, whatever the file says by now."""
    with ctx.store.transaction():
        keys = [change.key for change in untrusted(ctx)]
        ctx.store.trust.put("config", guarded(ctx.settings.repository))
        trust_the_folder(ctx)
        ctx.store.emit("trusted", settings=keys)


def is_trusted(ctx: Context) -> bool:
    """Whether the user has said so. A repository with no guarded setting was never asked about."""
    return ctx.store.facts.get("trusted") is not None and not untrusted(ctx)


def trust_the_folder(ctx: Context) -> None:
    ctx.store.facts.put("trusted", "yes")


def trust_only(ctx: Context, typed: Mapping[str, Any]) -> None:
    """These settings, as the person gave them. The rest of the file stays as trusted as it was."""
    now = guarded(ctx.settings.repository)
    with ctx.store.transaction():
        trusted = ctx.store.trust.get("config") or {}
        for key, value in typed.items():
            trusted.pop(key, None)
            if now.get(key) == exact(value):
                trusted[key] = now[key]
        ctx.store.trust.put("config", trusted)
