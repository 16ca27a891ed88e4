"""The user's commands in a checkout's life: `setup`, `on_create` and `on_remove`."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from covey.app.provision.files import write_variables
from covey.app.provision.made import watching
from covey.app.provision.ports import release_ports
from covey.app.provision.site import Site, records
from covey.app.setup.tamper import SETUP_SLOTS, installing
from covey.app.setup.trust import require_trust
from covey.app.shell import shell_job, tail
from covey.core.checkouts.placeholders import PATH_VARIABLE, hook_command
from covey.core.checkouts.provision import assignments, check_values, masked
from covey.core.errors import CoveyError, Interrupted
from covey.core.job import Ending, Job
from covey.core.launch import MARK
from covey.core.names import first_free
from covey.store.locks import any_of


class SetupFailed(CoveyError):
    def __init__(self, title: str, command: str, ending: Ending, output: Path) -> None:
        super().__init__(f"{title} (`{command}`) {ending}", tail(output, 20))
        self.command = command


def setup_job(site: Site) -> str:
    return f"setup-{site.key}"


def mask_secrets(output: Path, printed: Mapping[str, str]) -> None:
    if printed and output.exists():
        before = output.read_bytes()
        if (after := masked(before, printed)) != before:
            output.write_bytes(after)


def run_setup(site: Site) -> None:
    ctx, job, settings = site.ctx, setup_job(site), site.ctx.config.worktree
    if (command := settings.setup) is None:
        return
    if ctx.runner.running(job):  # Left by a command that was killed.
        ctx.runner.end([job])
    env = site.record.ports | {PATH_VARIABLE: str(site.path)}
    with _turn(site), watching(site, "setup"):
        ctx.runner.start(shell_job(ctx, job, command, site.path, settings.setup_timeout, env))
        ending = ctx.runner.wait(job, site.meanwhile)
    mask_secrets(ctx.runner.output(job), site.record.printed)
    if not ending.ok:
        raise SetupFailed("setup", command, ending, ctx.runner.output(job))


def run_on_create(site: Site, *, fresh: bool) -> None:
    """Once, since it may not bear repeating; again only if the files that it made are gone."""
    ctx, record, job = site.ctx, site.record, _create_job(site)
    command = ctx.config.worktree.hooks.on_create
    gone = fresh and not all(os.path.lexists(site.path / name) for name in record.made_by_hook)
    if command is None or (record.hook == "done" and not gone):
        _take_slug(site)
        return
    # A run that outlived the command which started it counts.
    if not (record.hook == "begun" and ctx.runner.known(job) and _await_hook(site).ok):
        if record.hook == "begun":
            _run_on_remove(site)
        with _turn(site), watching(site, "on_create") as made:
            _take_slug(site)
            ctx.runner.forget(job)
            site.note(hook="begun", printed={})
            hook = _hook_job(site, job, command, site.path)
            ctx.runner.start(replace(hook, argv=("env", f"{MARK}={job}-own", *hook.argv)))
            ending = _await_hook(site)
        site.note(made_by_hook=tuple(made))
        if not ending.ok:
            raise _failure(site, "on_create", command, job, ending)
    printed = assignments(ctx.runner.output(job).read_bytes())
    try:
        check_values(printed)
        site.note(hook="done", printed=printed)
    finally:
        ctx.runner.forget(job)
    ctx.store.emit("on_create", worktree_id=site.record.slug, variables=list(printed))
    write_variables(site, fresh=False)


def release(site: Site) -> None:
    """Give back what the checkout holds outside its folder. A failure only warns."""
    ctx, job = site.ctx, _create_job(site)
    for each in (f"cache-{site.key}", setup_job(site), job):
        if ctx.runner.running(each):
            ctx.runner.end([each, f"{each}-own"])
    ctx.runner.forget(job)
    _run_on_remove(site)
    try:
        release_ports(site)
    except (CoveyError, OSError) as error:
        ctx.notify(f"the ports of {site.path} were not released: {error}")


def _run_on_remove(site: Site) -> None:
    ctx, slug, job = site.ctx, site.record.slug, f"remove-{site.key}"
    if slug is None:
        return
    try:
        if (command := ctx.config.worktree.hooks.on_remove) is not None:
            require_trust(ctx)
            if ctx.runner.running(job):
                ctx.runner.wait(job)
            with _checkout_for_teardown(site, slug) as cwd:
                ctx.runner.start(_hook_job(site, job, command, cwd))
                ending = ctx.runner.wait(job)
            if not ending.ok:
                raise _failure(site, "on_remove", command, job, ending)
    except (CoveyError, OSError) as error:
        ctx.notify(f"{slug} may have left something behind, as on_remove did not finish: {error}")
    ctx.runner.forget(job)
    site.note(slug=None, hook=None, printed={})


@contextmanager
def _checkout_for_teardown(site: Site, slug: str) -> Iterator[Path]:
    """If the folder is gone, a stand-in: in the main checkout the hook would tear that down."""
    ctx = site.ctx
    if ctx.worktrees.is_sound(site.path):
        yield site.path
        return
    stand_in = ctx.folder.path / "teardown" / (site.path.name if site.is_gate else slug)
    try:
        ctx.worktrees.reset(stand_in, ctx.history.resolve(site.revision) or ctx.base_head(), ())
        yield stand_in
    finally:
        ctx.worktrees.discard(stand_in)


def _take_slug(site: Site) -> None:
    """From here on `on_remove` is due."""
    if site.record.slug is None:
        name = site.key if site.is_gate else re.sub(r"[^A-Za-z0-9._-]", "", site.path.name)
        with site.ctx.store.transaction():
            taken = {record.slug for record in records(site.ctx).all()}
            site.note(slug=first_free(name.lstrip(".-") or "task", taken.__contains__))


def _create_job(site: Site) -> str:
    return f"create-{site.key}"


def _hook_job(site: Site, job: str, template: str, cwd: Path) -> Job:
    ctx, record = site.ctx, site.record
    assert record.slug is not None
    command = hook_command(template, record.slug, str(site.path))
    env = record.variables | {PATH_VARIABLE: str(site.path)}
    timeout = ctx.config.worktree.setup_timeout
    return replace(shell_job(ctx, job, command, cwd, timeout, env), split_errors=True)


def _await_hook(site: Site) -> Ending:
    """Its processes bear a mark of their own, so that a server which it started lives on."""
    runner, job = site.ctx.runner, _create_job(site)
    try:
        ending = runner.wait(job, site.meanwhile)
    except (Interrupted, KeyboardInterrupt):
        runner.end([f"{job}-own"])
        runner.forget(job)
        raise
    if not ending.ok:
        runner.end([f"{job}-own"])
    return ending


def _failure(site: Site, title: str, command: str, job: str, ending: Ending) -> SetupFailed:
    """It shows stderr only, and the job's files go."""
    runner = site.ctx.runner
    printed = site.record.printed | assignments(runner.output(job).read_bytes())
    mask_secrets(runner.errors(job), printed)
    failure = SetupFailed(title, command, ending, runner.errors(job))
    runner.forget(job)
    return failure


@contextmanager
def _turn(site: Site) -> Iterator[None]:
    locks = [site.ctx.folder.lock(f"setup {n}") for n in range(SETUP_SLOTS)]
    with any_of(locks, site.meanwhile) as slot, installing(site.ctx, slot):
        yield
