"""Running the command gates on one commit. A verdict belongs to a tree, a command and a setup."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from covey.app.context import Context
from covey.app.gates.checkout import lease, provision_key
from covey.app.provision.commands import SetupFailed
from covey.app.setup.trust import require_trust
from covey.core.errors import CoveyError
from covey.core.task import Run
from covey.core.verdict import Pending, Verdict, digest
from covey.store.folder import new_id
from covey.store.locks import any_of


class Subject(NamedTuple):
    commit: str
    base: str
    tasks: Sequence[str] = ()
    """Whose logs should show the run."""
    label: str = ""


def run_gates(ctx: Context, subject: Subject, meanwhile: Callable[[], None]) -> list[Verdict]:
    """The verdicts in running order, up to and including the first red one."""
    require_trust(ctx)
    if not ctx.config.gates.commands:
        return []
    setup = provision_key(ctx, subject.commit)
    tree = ctx.history.resolve(f"{subject.commit}^{{tree}}") or ""
    gates = [(digest(tree, c, setup or ""), gate, c) for gate, c in ctx.config.gates.commands]
    keys = [key for key, _, _ in gates]
    with any_of([ctx.folder.lock(f"tree {tree[:3]}")], meanwhile):
        if (known := _known(ctx, keys)) is not None:
            return known
        with lease(ctx, keys, meanwhile) as checkout:
            if (known := _known(ctx, keys)) is not None:
                return known
            try:
                checkout.prepare(subject.commit, setup)
            except SetupFailed as error:
                return [_setup_verdict(error)]
            verdicts: list[Verdict] = []
            for key, gate, command in gates:
                # Later gates may need what a build leaves behind.
                verdict = None if gate == "build" else _recalled(ctx, key)
                if verdict is None:
                    job = _announce(ctx, subject, gate, command)
                    run = Pending(
                        key=key, gate=gate, command=command, commit=subject.commit, job=job
                    )
                    verdict = checkout.run(run, subject.base)
                if verdict is None:
                    raise CoveyError(f"the {gate} gate was killed", "run it again")
                verdicts.append(verdict)
                if verdict.problem:
                    break
            return verdicts


def first_red(verdicts: Sequence[Verdict]) -> Verdict | None:
    return next((verdict for verdict in verdicts if verdict.problem), None)


def _recalled(ctx: Context, key: str) -> Verdict | None:
    """A red verdict from before this command is not kept: the machine may have been at fault."""
    verdict = ctx.store.verdicts.get(key)
    return verdict if verdict and (not verdict.problem or verdict.time >= ctx.began) else None


def _known(ctx: Context, keys: Sequence[str]) -> list[Verdict] | None:
    verdicts = []
    for key in keys:
        if (verdict := _recalled(ctx, key)) is None:
            return None
        verdicts.append(verdict)
        if verdict.problem:
            break
    return verdicts


def _announce(ctx: Context, subject: Subject, gate: str, command: str) -> str:
    job = new_id()
    title = " ".join(filter(None, [f"{gate} gate", subject.label, f"(`{command}`)"]))
    with ctx.store.transaction():
        for task in filter(None, map(ctx.store.find, subject.tasks)):
            run = Run(job=job, task=task.id, title=title, started=time.time())
            ctx.store.runs.put(f"{task.id}/{job}", run)
        only = subject.tasks[0] if len(subject.tasks) == 1 else None
        ctx.store.emit("gate", only, gate=gate, commit=subject.commit, tasks=subject.tasks)
    return job


def _setup_verdict(error: SetupFailed) -> Verdict:
    return Verdict(
        gate="setup",
        command=error.command,
        problem="failed",
        output=error.remedy,
        job="",
        time=time.time(),
    )
