"""Running the command gates on one commit. A verdict belongs to a tree, a command and a setup."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from typing import NamedTuple

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.flows.frozen import TestRun, spec_test_runs
from covey.app.gates.checkout import GateCheckout, lease, provision_key
from covey.app.provision.commands import SetupFailed
from covey.app.setup.tamper import watch_from_now
from covey.app.setup.trust import require_trust
from covey.core.config.schema import GATES
from covey.core.errors import CheckoutFailed, CoveyError
from covey.core.spec import for_changes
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
    changes: Sequence[str] = ()
    """What `{{CHANGE_ID}}` stands for. A command that names it runs once for each."""
    spec_tests: Sequence[TestRun] = ()


class _Gate(NamedTuple):
    key: str
    name: str
    command: str
    localhost: bool = False


def run_gates(ctx: Context, subject: Subject, meanwhile: Callable[[], None]) -> list[Verdict]:
    """The verdicts in running order, up to and including the first red one."""
    require_trust(ctx)
    if not _commands(ctx, subject):
        return []
    tree, setup, gates = _gates(ctx, subject)
    with any_of([ctx.folder.lock(f"tree {tree[:3]}")], meanwhile):
        if (verdicts := _known(ctx, gates, ctx.began)) is not None:
            return verdicts
        with lease(ctx, [gate.key for gate in gates], meanwhile) as checkout:
            verdicts = _known(ctx, gates, ctx.began)
            for _ in range(ctx.config.gates.retries + (verdicts is None)):
                if verdicts is not None and not first_red(verdicts):
                    break
                try:
                    checkout.prepare(subject.commit, setup)
                except SetupFailed as error:
                    return [_unready("setup", error.command, error.remedy)]
                except CheckoutFailed as error:  # As for a submodule's commit that is nowhere.
                    return [_unready("checkout", "git checkout", error.cause)]
                verdicts = list(_run_each(ctx, subject, gates, checkout, meanwhile))
            return verdicts or []


def run_alone(
    ctx: Context, subject: Subject, run: TestRun, meanwhile: Callable[[], None]
) -> Verdict:
    """One run for the RED check, in a checkout of its own. Its job's files are there to read."""
    require_trust(ctx)
    tree, setup, _ = _gates(ctx, subject)
    key = digest("red", tree, run.command, setup or "")
    earlier = ctx.store.verdicts.get(key)
    with lease(ctx, [key], meanwhile) as checkout:
        if (adopted := ctx.store.verdicts.get(key)) and adopted != earlier:
            return adopted
        checkout.prepare(subject.commit, setup)
        return _run(ctx, subject, _Gate(key, "red", *run), checkout, meanwhile)


def known_verdicts(
    ctx: Context, subject: Subject, since: float | None = None
) -> list[Verdict] | None:
    """What `run_gates` would say, if that is known without a run."""
    return _known(ctx, _gates(ctx, subject)[2], ctx.began if since is None else since)


def subject_of(
    ctx: Context, commit: str, base: str, names: Sequence[str], label: str = ""
) -> Subject:
    """With what these tasks add to the gates."""
    tasks = [task for task in map(ctx.store.find, names) if task is not None]
    changes = list(dict.fromkeys(task.spec.change for task in tasks if task.spec))
    tests = list(dict.fromkeys(each for task in tasks for each in spec_test_runs(ctx, task)))
    return Subject(commit, base, names, label, changes, tests)


def first_red(verdicts: Sequence[Verdict]) -> Verdict | None:
    return next((verdict for verdict in verdicts if verdict.problem), None)


def _commands(ctx: Context, subject: Subject) -> list[tuple[str, str, bool]]:
    return [
        (name, command, False)
        for name, command in for_changes(ctx.config.gate_commands, subject.changes)
    ] + [("spec-tests", run.command, run.localhost) for run in subject.spec_tests]


def _gates(ctx: Context, subject: Subject) -> tuple[str, str | None, list[_Gate]]:
    setup = provision_key(ctx, subject.commit)
    tree = ctx.history.resolve(f"{subject.commit}^{{tree}}") or ""
    commands = _commands(ctx, subject)
    return tree, setup, [_Gate(digest(tree, each[1], setup or ""), *each) for each in commands]


def _known(ctx: Context, gates: Sequence[_Gate], since: float) -> list[Verdict] | None:
    """A red verdict from before `since` does not count: the machine may have been at fault."""
    verdicts = []
    for gate in gates:
        verdict = ctx.store.verdicts.get(gate.key)
        if verdict is None or (verdict.problem and verdict.time < since):
            return None
        verdicts.append(verdict)
        if verdict.problem:
            break
    return verdicts


def _run_each(
    ctx: Context,
    subject: Subject,
    gates: Sequence[_Gate],
    checkout: GateCheckout,
    meanwhile: Callable[[], None],
) -> Iterator[Verdict]:
    for gate in gates:
        key, name = gate.key, gate.name
        earlier = ctx.store.verdicts.get(key)
        # Those before the tests run again, since later ones may need what they leave behind.
        if earlier and not earlier.problem and name not in GATES[: GATES.index("test")]:
            yield earlier
            continue
        verdict = _run(ctx, subject, gate, checkout, meanwhile)
        if earlier and (earlier.problem or earlier.flaky) and not verdict.problem:
            verdict = replace(verdict, flaky=True)
            ctx.store.verdicts.put(key, verdict)
            ctx.store.emit(
                "flaky", next(iter(subject.tasks), None), gate=name, commit=subject.commit
            )
            ctx.notify(f"the {name} gate is flaky: it was red, and then passed on the same tree")
        yield verdict
        if verdict.problem:
            return


def _run(
    ctx: Context,
    subject: Subject,
    gate: _Gate,
    checkout: GateCheckout,
    meanwhile: Callable[[], None],
) -> Verdict:
    key, name, command, localhost = gate
    with ExitStack() as stack:
        if localhost and not ctx.config.worktree.ports.vars:
            stack.enter_context(any_of([ctx.folder.lock("localhost")], meanwhile))
        job = _announce(ctx, subject, name, command)
        if _is_unattended(ctx, subject):  # The command runs what an agent wrote.
            stack.enter_context(watch_from_now(ctx, f"gate {checkout.path.name}", job=job))
        pending = Pending(key=key, gate=name, command=command, commit=subject.commit, job=job)
        verdict = checkout.run(pending, subject.base)
    if verdict is None:
        raise CoveyError(f"the {name} gate was killed", "run it again")
    return verdict


def _is_unattended(ctx: Context, subject: Subject) -> bool:
    tasks = filter(None, map(ctx.store.find, subject.tasks))
    return any(task.headless for task in tasks) and ctx.folder.lock("drive").is_held()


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


def _unready(gate: str, command: str, output: str) -> Verdict:
    return Verdict(
        gate=gate, command=command, problem="failed", output=output, job="", time=time.time()
    )
