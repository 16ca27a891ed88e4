"""A repository runs nothing until the user has trusted that exact content."""

from covey.app.context import Context
from covey.core.config.trust import Change, changes, guarded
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
        ctx.store.emit("trusted", settings=keys)


def is_trusted(ctx: Context) -> bool:
    """Whether the user has said so. A repository with no guarded setting was never asked about."""
    return ctx.store.trust.get("config") is not None and not untrusted(ctx)
