"""Working the queue: the planner's steps, carried out. The caller holds the queue's lock."""

from contextlib import closing

from covey.app.context import Context
from covey.app.landing import tickets
from covey.app.landing.aftermath import announce, settle
from covey.app.landing.blame import explain
from covey.app.landing.candidates import Candidates
from covey.app.landing.move import move_base, repair, target_head
from covey.app.landing.trials import Trials
from covey.app.setup.tamper import refuse_if_tampered
from covey.core.errors import Interrupted, InTheWay
from covey.core.queue.landing import Move, Result, Ticket
from covey.core.queue.planner import Candidate, Land, Queue, Throw, next_step, wanted_tests
from covey.core.stages import Stage
from covey.store.bell import Listener


def work_the_queue(ctx: Context) -> None:
    """Until it is empty. Verdicts are kept by tree, so starting afresh repeats no test."""
    refuse_if_tampered(ctx)
    repair(ctx)
    with ctx.store.bell.listen() as listener:
        while tickets.waiting(ctx):
            candidates = Candidates(ctx, target_head(ctx))
            with closing(Trials(ctx, candidates)) as trials:
                _Session(ctx, candidates, trials).run(listener)
    tickets.unpin(ctx)


class _Session:
    """For as long as nobody else moves the base."""

    def __init__(self, ctx: Context, candidates: Candidates, trials: Trials) -> None:
        self._ctx, self._candidates, self._trials = ctx, candidates, trials
        self._tip = candidates.base
        self._tickets: dict[str, Ticket] = {}
        self._pending: list[str] = []
        self._deferred: list[str] = []
        """After a refused push, they go one at a time."""
        self._landed: Candidate = ()
        self._thrown: dict[str, Candidate] = {}

    def run(self, listener: Listener) -> None:
        ctx, trials, merges = self._ctx, self._trials, self._candidates.merges
        while self._catch_up() and (self._pending or self._thrown or self._deferred):
            if ctx.stopping.is_set():
                raise Interrupted
            trials.collect()
            refuse_if_tampered(ctx)
            queue = Queue(
                pending=tuple(self._pending),
                landed=self._landed,
                needs=self._candidates.needs,
                passed=trials.passed,
                thrown=self._thrown,
                running=list(trials.running),
                jobs=ctx.config.gates.jobs,
            )
            step = next_step(queue, merges)
            if step is None:
                trials.run_only(wanted_tests(queue, merges), self._landed)
                listener.wait(1)
            elif isinstance(step, Land):
                if not self._land(step.branches):
                    return
            elif isinstance(step, Throw):
                self._pending.remove(step.branch)
                self._thrown[step.branch] = self._landed
            else:
                self._finish(step.branch, explain(ctx, step, self._candidates, trials.reds))

    def _catch_up(self) -> bool:
        """Take in new tickets and drop withdrawn ones. False if a branch has come a second time."""
        waiting = {ticket.entry.branch: ticket for ticket in tickets.waiting(self._ctx)}
        if any(self._tickets.get(name, each).id != each.id for name, each in waiting.items()):
            return False
        new = [ticket.entry for name, ticket in waiting.items() if name not in self._tickets]
        self._tickets |= waiting
        if new:
            fresh, settled = self._candidates.admit(new)
            self._pending += fresh
            for result in settled:
                self._finish(result.branch, result)
        if self._deferred and not self._pending:
            self._pending.append(self._deferred.pop(0))
        for name in [*self._pending, *self._thrown]:
            if name not in waiting:
                self._drop(name)
            elif why := self._why_void(waiting[name]):
                self._finish(name, tickets.withdrawn(waiting[name], why))
        return True

    def _why_void(self, ticket: Ticket, head: str | None = None) -> str | None:
        """A removed task's approval stands: its commit is pinned."""
        entry, ctx = ticket.entry, self._ctx
        if ctx.config.land.reapprove and entry.base not in (None, self._tip):
            return f"{ctx.base} has moved since it was approved; look at it again"
        task = ctx.store.find(entry.branch)
        if task is None or task.id != entry.task or task.stage is Stage.LANDED:
            return None
        if head not in (None, entry.head):
            return "it has new commits since it was approved"
        approved = task.approval is not None and task.approval.head == entry.head
        return None if approved else f"its approval was withdrawn; it is {task.stage}"

    def _land(self, branches: Candidate) -> bool:
        """False if the base has moved."""
        ctx, batch = self._ctx, tuple(self._tickets[name] for name in branches)
        new = self._candidates.commits_for(self._landed, branches, self._tip)
        move = Move(base=ctx.base, old=self._tip, new=new, tickets=batch, remote=ctx.remote)
        heads = ctx.history.heads()
        with ctx.store.transaction():
            void = {t: self._why_void(t, heads.get(t.entry.branch)) for t in batch}
            if not any(void.values()):
                ctx.store.moves.put("move", move)
        if any(void.values()):
            for ticket, reason in void.items():
                if reason:
                    self._finish(ticket.entry.branch, tickets.withdrawn(ticket, reason))
            return True
        try:
            if not move_base(ctx, move):
                return False
        except InTheWay as error:
            touching = [
                n for n in branches if not self._candidates.paths[n].isdisjoint(error.paths)
            ]
            if move.remote and len(branches) > 1:  # The remote may object to only one of them.
                self._pending, self._deferred = (
                    list(branches[:1]),
                    [n for n in self._pending if n != branches[0]],
                )
                return True
            for name in touching or branches:
                result = Result(
                    branch=name, kind="waiting", reason=error.cause, remedy=error.remedy
                )
                self._finish(name, result)
            return True
        self._tip, self._landed = new, (*self._landed, *branches)
        self._pending = [name for name in self._pending if name not in branches]
        announce(
            ctx, branches, {path for name in branches for path in self._candidates.paths[name]}
        )
        return True

    def _finish(self, name: str, result: Result) -> None:
        self._drop(name)
        settle(self._ctx, self._tickets[name], result)

    def _drop(self, name: str) -> None:
        self._thrown.pop(name, None)
        self._pending = [each for each in self._pending if each != name]
