"""Giving a task's worktree what it needs beyond its tracked files, and taking that back."""

import os
import time
from pathlib import Path

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.provision import caches, commands, files
from covey.app.provision.ports import lease_ports
from covey.app.provision.site import Site, source_root
from covey.app.setup.trust import require_trust
from covey.app.tasks.ownership import honour_requests
from covey.app.workers.sandbox import enclose_early
from covey.core.checkouts.provision import LOCKFILES, node_setup
from covey.core.task import Run, Task
from covey.core.verdict import digest


def provision(ctx: Context, task: Task) -> Task:
    """Before every launch. Each step sees for itself whether it has anything to do."""
    assert task.worktree is not None
    site, fresh = _site(ctx, task), not task.provisioned
    if site.path == ctx.place.main:
        return _save(site, task, replace(task, provisioned=True))
    require_trust(ctx)
    enclose_early(ctx, task)
    try:
        files.copy_env_files(site, fresh=fresh)
        lease_ports(site)
        files.write_variables(site, fresh=fresh)
        if fresh:
            caches.clone_caches(site)
            _propose_node_setup(site)
        task = _set_up(site, task)
        commands.run_on_create(site, fresh=fresh)
    finally:
        task = _save(site, task, task)
    return _save(site, task, replace(task, provisioned=True))


def deprovision(ctx: Context, task: Task) -> None:
    """Give back what `provision` took. It can be repeated, and never fails."""
    if task.worktree is not None:
        commands.release(_site(ctx, task))


def forget_provision(ctx: Context, task: Task) -> None:
    """For a removed task that can no longer be restored."""
    _site(ctx, task).forget()


def _site(ctx: Context, task: Task) -> Site:
    path, meanwhile = Path(task.worktree or ""), honour_requests(ctx, task.name)
    return Site(ctx, task.id, path, f"refs/heads/{task.name}", meanwhile)


def _save(site: Site, stored: Task, task: Task) -> Task:
    record = site.record
    task = replace(task, variables=record.variables, provided=record.made)
    return task if task == stored else site.ctx.store.save(task)


def _set_up(site: Site, task: Task) -> Task:
    """Again whenever the command or a lockfile has changed."""
    ctx, command = site.ctx, site.ctx.config.worktree.setup
    key = command and digest(command, *ctx.history.files_named(site.revision, LOCKFILES))
    if key is not None and key != task.setup_key:
        job = commands.setup_job(site)
        run = Run(job=job, task=task.id, title="setup", started=time.time())
        ctx.store.runs.put(f"{task.id}/{job}", run)
        commands.run_setup(site)
    return _save(site, task, replace(task, setup_key=key))


def _propose_node_setup(site: Site) -> None:
    """Node looks for node_modules in every parent folder, and so finds the main checkout's."""
    ctx = site.ctx
    if ctx.config.worktree.setup or not (site.path / "package.json").exists():
        return
    names = os.listdir(site.path)
    if "node_modules" in names or not (source_root(ctx) / "node_modules").is_dir():
        return
    with ctx.store.transaction():
        if ctx.store.facts.get("proposed setup"):
            return
        ctx.store.facts.put("proposed setup", node_setup(names))
    nested = site.path.is_relative_to(source_root(ctx))
    ctx.notify(
        "new worktrees have no node_modules"
        + (", so Node loads the main checkout's packages and sources" if nested else "")
        + f'; under [worktree] in .covey/config.toml, add: setup = "{node_setup(names)}"'
    )
