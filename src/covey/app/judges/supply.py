"""`[audit.supply_chain]`: the scan of one change that the audit judge is given."""

import posixpath
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

from covey.app.context import Context
from covey.app.gates.checkout import lease, provision_key
from covey.app.provision.commands import SetupFailed
from covey.core.checkouts.provision import LOCKFILES
from covey.core.judging import supply
from covey.core.judging.lockfiles import Package, packages
from covey.core.safety.risks import dependency_files
from covey.core.task import Run, Task
from covey.core.text import listed, one_line
from covey.core.verdict import Pending, digest
from covey.store.folder import new_id


def supply_report(
    ctx: Context, task: Task, base: str, head: str, meanwhile: Callable[[], None]
) -> str:
    changed, changes, flags = ctx.history.changed_paths(base, head), list[str](), list[str]()
    start = _fork_point(ctx, base, head)
    named = {host.lower() for host in ctx.config.audit.supply_chain.registry_hosts}
    allowed = named or (_hosts_of_the_base(ctx) if dependency_files(changed) else set())
    for path in [*dependency_files(changed), *filter(supply.is_workflow, changed)]:
        before, after = (ctx.history.read(commit, path) for commit in (start, head))
        what, found = _scan(path, before, after, allowed)
        changes += (f"{path}: {line}" for line in what)
        flags += (f"{path}: {line}" for line in found)
    origin = "registry_hosts" if named else "the base's lockfiles"
    return "\n".join(
        [
            *_section("Changed dependencies", changes),
            *_section("Flags", flags),
            *(
                [f"Known registries, from {origin}: {listed(sorted(allowed), 30)}"]
                if allowed
                else []
            ),
            *_section("Rebuild", list(_rebuild(ctx, task, base, head, meanwhile))),
            "No advisory lookup was made: nothing here says that a package has no known flaw.",
        ]
    )


def _section(title: str, lines: list[str]) -> list[str]:
    lines = [f"- {one_line(line, 400)}" for line in dict.fromkeys(lines)]
    return [f"{title}:", *lines] if lines else [f"{title}: none"]


def _fork_point(ctx: Context, base: str, head: str) -> str:
    """The newest commit of the base that the head has, so that what landed since does not show."""
    own = ctx.history.commits(base, head)
    shared = {parent for parents in own.values() for parent in parents if parent not in own}
    newest = (c for c in shared if all(ctx.history.contains(c, other) for other in shared - {c}))
    return next(newest, base)


def _scan(
    path: str, before: bytes | None, after: bytes | None, allowed: set[str]
) -> tuple[list[str], list[str]]:
    name = posixpath.basename(path)
    texts = [(content or b"").decode(errors="replace") for content in (before, after)]
    if supply.is_workflow(path):
        return [], list(supply.workflow_flags(*texts))
    if after is None:
        return ["is deleted"], []
    if name not in LOCKFILES:
        return ["is changed; see the diff"], list(supply.manifest_flags(*texts))
    try:
        old, new = _readable(name, before), packages(name, after)
    except ValueError as error:
        return ["is changed"], [f"was not checked, as {error}"]
    return list(supply.changed_packages(old, new)), list(supply.package_flags(old, new, allowed))


def _readable(name: str, content: bytes | None) -> set[Package]:
    with suppress(ValueError):
        return packages(name, content or b"")
    return set()


def _hosts_of_the_base(ctx: Context) -> set[str]:
    base = ctx.base_head()
    paths = (each.partition(" ")[2] for each in ctx.history.files_named(base, LOCKFILES))
    locks = (_readable(posixpath.basename(path), ctx.history.read(base, path)) for path in paths)
    return supply.hosts(package for lock in locks for package in lock)


def _rebuild(
    ctx: Context, task: Task, base: str, head: str, meanwhile: Callable[[], None]
) -> Iterator[str]:
    """In a gate checkout, which is given back before the judge starts."""
    settings = ctx.config.audit.supply_chain
    if (command := settings.build_command) is None:
        return
    committed = {path: ctx.history.read(head, path) for path in settings.artifacts}
    pending = Pending(
        key=digest(head, command, "rebuild"),
        gate="rebuild",
        command=command,
        commit=head,
        job=new_id(),
    )
    with lease(ctx, [pending.key], meanwhile) as checkout:
        try:
            checkout.prepare(head, provision_key(ctx, head))
        except SetupFailed as error:
            yield f"nothing was compared, as `{error.command}` failed"
            return
        for path in (path for path, content in committed.items() if content is not None):
            (checkout.path / path).unlink()  # Or a build that does nothing would match.
        run = Run(
            job=pending.job, task=task.id, title=f"rebuild (`{command}`)", started=time.time()
        )
        ctx.store.runs.put(f"{task.id}/{run.job}", run)
        checkout.run(pending, base)
        if not (ending := ctx.runner.wait(pending.job)).ok:
            yield f"nothing was compared, as `{command}` {ending}"
            return
        for path, content in committed.items():
            file = checkout.path / path
            if content is None:
                yield f"{path} is not in the commit, so it was not compared"
            elif not file.is_file():
                yield f"{path} is committed, but `{command}` does not make it"
            else:
                how = "is byte for byte" if file.read_bytes() == content else "DIFFERS from"
                yield f"{path} {how} what `{command}` makes"
