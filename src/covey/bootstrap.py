"""Wires the adapters to the ports."""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path

from covey.adapters.broker import LocalBroker
from covey.adapters.git.base import GitBase
from covey.adapters.git.discovery import discover
from covey.adapters.git.guard import GitGuard
from covey.adapters.git.history import GitHistory
from covey.adapters.git.landing import GitLander
from covey.adapters.git.new import new_repository
from covey.adapters.git.spares import GitSpares
from covey.adapters.git.wiring import GitWiring
from covey.adapters.git.work import GitWork
from covey.adapters.git.worktrees import GitWorktrees
from covey.adapters.runner import LocalRunner
from covey.adapters.sandbox import LocalSandbox
from covey.adapters.tmux import Tmux
from covey.adapters.tmux.client import Client
from covey.adapters.tmux.lookout import TmuxLookout
from covey.app.context import Context
from covey.core.launch import inherited
from covey.store.folder import StateFolder
from covey.store.store import Store

__all__ = ["new_repository", "open_context"]


def open_context(cwd: Path, env: Mapping[str, str], notify: Callable[[str], None]) -> Context:
    git, place = discover(cwd, env)
    folder = StateFolder.of(place.common_dir, env)
    worktrees = GitWorktrees(git, place, folder.lock("worktrees"))
    work = GitWork(git)
    merger = GitBase(git, worktrees, work)
    tmux, runner = Tmux(folder, place.name, env), LocalRunner(folder)
    sandbox = LocalSandbox(git, place, folder, env, notify)
    return Context(
        env=env,
        place=place,
        folder=folder,
        store=Store(folder),
        history=GitHistory(git),
        worktrees=worktrees,
        work=sandbox.around(work),
        merger=merger,
        lander=GitLander(git, merger),
        spares=GitSpares(git, place, worktrees),
        sandbox=sandbox,
        guard=GitGuard(),
        wiring=GitWiring(git, place, env.get("HOME")),
        terminal=tmux,
        lookout=TmuxLookout(tmux, Client(inherited(env))),
        broker=LocalBroker(folder, place, runner, env, notify),
        runner=runner,
        with_environment=lambda env: open_context(git.cwd, env, notify),
        notify=notify,
        other=cache(lambda path: open_context(path, env, notify)),
    )
