"""Gate checkouts: `gates.jobs` of them, outside the repository, reused from run to run."""

import re
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.shell import shell_job, tail
from covey.app.tasks.provision import run_setup
from covey.core.errors import Interrupted
from covey.core.text import listed
from covey.core.verdict import Bench, Pending, Verdict
from covey.store.locks import any_of

# A cached module outlives a source that changed within a second and kept its size.
_NEVER_KEPT = ("!__pycache__", "!*.pyc")


class GateCheckout:
    def __init__(self, ctx: Context, name: str, meanwhile: Callable[[], None]) -> None:
        self._ctx, self._name, self._meanwhile = ctx, name, meanwhile
        self.path = ctx.folder.gates / name

    def prepare(self, commit: str, setup_key: str | None) -> None:
        """Exactly `commit`, plus what `setup` made for these lockfiles and `gates.keep` names."""
        ctx, bench = self._ctx, self._bench
        if bench.setup_key != setup_key or not ctx.worktrees.is_sound(self.path):
            bench = self._save(Bench())
            if setup_key is not None:
                self._reset(commit, bench)
                run_setup(ctx, f"setup-gate-{self._name}", self.path, self._meanwhile)
                made = tuple(ctx.worktrees.untracked(self.path))
                bench = self._save(Bench(setup_key=setup_key, kept=made))
        self._reset(commit, bench)

    def run(self, pending: Pending, base: str) -> Verdict | None:
        """None if the job was killed from outside."""
        ctx = self._ctx
        self._save(replace(self._bench, pending=pending))
        env = {"CI": "1", "COVEY_BASE": base}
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
        verdict = None
        if ending.kind != "lost" and ctx.worktrees.is_sound(self.path):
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

    def _reset(self, commit: str, bench: Bench) -> None:
        made = ["/" + re.sub(r"([\\*?\[ ])", r"\\\1", path) for path in bench.kept]
        keep = [*made, *self._ctx.config.gates.keep, *_NEVER_KEPT]
        self._ctx.worktrees.reset(self.path, commit, keep)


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
