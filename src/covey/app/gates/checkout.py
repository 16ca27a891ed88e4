"""Gate checkouts: `gates.jobs` of them, outside the repository, reused from run to run."""

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.provision import caches, commands, files
from covey.app.provision.ports import lease_ports
from covey.app.provision.site import GATE, Site
from covey.app.shell import shell_job, tail
from covey.app.workers.sandbox import confines_commands
from covey.core.checkouts.provision import LOCKFILES, anchored
from covey.core.errors import Interrupted
from covey.core.text import listed
from covey.core.verdict import Bench, Pending, Verdict, digest
from covey.store.locks import any_of

# A cached module outlives a source that changed within a second and kept its size.
_NEVER_KEPT = ("!__pycache__", "!*.pyc")


class GateCheckout:
    def __init__(self, ctx: Context, name: str, meanwhile: Callable[[], None]) -> None:
        self._ctx, self._name, self._meanwhile = ctx, name, meanwhile
        self.path = ctx.folder.gates / name

    def prepare(self, commit: str, key: str | None) -> None:
        """Exactly `commit`, plus what provisioning made for `key` and `gates.keep` names."""
        ctx, bench, site = self._ctx, self._bench, self._site(commit)
        key = key and digest(key, *caches.stamps(ctx))
        if bench.setup_key != key or not ctx.worktrees.is_sound(self.path):
            bench = self._save(Bench())
            commands.release(site)
            if key is not None:
                bench = self._provide(site, key)
        self._reset(commit, bench)
        if key is not None:
            self._write_files(site)

    def retire(self) -> None:
        ctx, site = self._ctx, self._site("HEAD")
        if (pending := self._bench.pending) and ctx.runner.running(pending.job):
            return
        self.collect()
        self._save(Bench())
        commands.release(site)
        ctx.worktrees.discard(self.path)
        site.forget()
        ctx.store.benches.delete(self._name)

    def run(self, pending: Pending, base: str) -> Verdict | None:
        """None if the job was killed from outside."""
        ctx = self._ctx
        self._save(replace(self._bench, pending=pending))
        env = self._site(pending.commit).record.variables | {"CI": "1", "COVEY_BASE": base}
        timeout = ctx.config.gates.timeout
        ctx.runner.start(shell_job(ctx, pending.job, pending.command, self.path, timeout, env))
        return self.collect()

    def collect(self) -> Verdict | None:
        """Wait for the last run here, whichever process started it, and store its verdict."""
        ctx, bench = self._ctx, self._bench
        if (pending := bench.pending) is None:
            return None
        try:
            ending = ctx.runner.wait(pending.job, self._meanwhile)
        except Interrupted:
            self._save(replace(bench, pending=None))
            raise
        commands.mask_secrets(
            ctx.runner.output(pending.job), self._site(pending.commit).record.printed
        )
        verdict = None
        if ending.kind != "lost" and ctx.worktrees.is_sound(self.path):
            self._disarm(pending.commit)
            problem = None if ending.ok else str(ending)
            if ending.ok and (altered := ctx.worktrees.altered(self.path, pending.commit)):
                problem = f"changed {listed(altered)}, so it did not check what would land"
            verdict = Verdict(
                gate=pending.gate,
                command=pending.command,
                problem=problem,
                output=tail(ctx.runner.output(pending.job)) if problem else "",
                job=pending.job,
                time=time.time(),
            )
        with ctx.store.transaction():
            if verdict is not None:
                ctx.store.verdicts.put(pending.key, verdict)
            self._save(replace(bench, pending=None))
        return verdict

    @property
    def _bench(self) -> Bench:
        return self._ctx.store.benches.get(self._name) or Bench()

    def _save(self, bench: Bench) -> Bench:
        self._ctx.store.benches.put(self._name, bench)
        return bench

    def _site(self, commit: str) -> Site:
        return Site(self._ctx, GATE + self._name, self.path, commit, self._meanwhile)

    def _provide(self, site: Site, key: str) -> Bench:
        ctx = self._ctx
        if ctx.config.worktree.cache:
            # Build tools go by file times, so every source has to be newer than the cache.
            ctx.worktrees.discard(self.path)
        self._reset(site.revision, Bench())
        self._write_files(site)
        caches.clone_caches(site)
        commands.run_setup(site)
        commands.run_on_create(site, fresh=True)
        return self._save(Bench(setup_key=key, kept=tuple(ctx.worktrees.untracked(self.path))))

    def _write_files(self, site: Site) -> None:
        files.copy_env_files(site, fresh=True)
        lease_ports(site)
        files.write_variables(site, fresh=False)

    def _reset(self, commit: str, bench: Bench) -> None:
        keep = [*map(anchored, bench.kept), *self._ctx.config.gates.keep, *_NEVER_KEPT]
        self._disarm(commit)
        self._ctx.worktrees.reset(self.path, commit, keep)

    def _disarm(self, commit: str) -> None:
        """Before git runs outside the sandbox on what a gate left."""
        if confines_commands(self._ctx) and self._ctx.worktrees.is_sound(self.path):
            self._ctx.sandbox.disarm(self.path, commit)


def provision_key(ctx: Context, commit: str) -> str | None:
    """All that a gate of `commit` is given besides its tree. None if that is nothing."""
    settings = ctx.config.worktree
    given = (settings.setup, settings.cache, settings.env.copy, settings.ports.vars)
    if not any([*given, settings.hooks.on_create, settings.hooks.on_remove]):
        return None
    installs = settings.setup or settings.cache
    return digest(
        repr((given, settings.ports.base, settings.ports.size, settings.hooks.on_create)),
        *(ctx.history.files_named(commit, LOCKFILES) if installs else ()),
        *(files.fingerprint(source.read_bytes()) for source in files.env_sources(ctx).values()),
    )


def retire_gate_checkouts(ctx: Context) -> None:
    """Delete those that are not in use, and give back their ports and what `on_create` made."""
    held = {key.removeprefix(GATE) for key in Site.keys(ctx, GATE)}
    for name in sorted(held | {path.name for path in ctx.folder.gates.glob("[0-9]*")}):
        with ctx.folder.lock(f"gate {name}").hold(wait=False) as free:
            if free:
                GateCheckout(ctx, name, lambda: None).retire()


@contextmanager
def lease(
    ctx: Context, keys: Collection[str], meanwhile: Callable[[], None]
) -> Iterator[GateCheckout]:
    """A free checkout; or the one in which a run for one of `keys` is under way."""
    names = [str(number) for number in range(ctx.config.gates.jobs)]
    benches = {name: ctx.store.benches.get(name) or Bench() for name in names}
    begun = [name for name, bench in benches.items() if bench.pending and bench.pending.key in keys]
    names = begun or sorted(names, key=lambda name: benches[name].pending is not None)
    with any_of([ctx.folder.lock(f"gate {name}") for name in names], meanwhile) as index:
        checkout = GateCheckout(ctx, names[index], meanwhile)
        checkout.collect()
        yield checkout
