"""Gate runs on candidates, side by side, any of which can be called off."""

import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import NamedTuple

from covey.app.context import Context
from covey.app.gates.run import Subject, first_red, run_gates, subject_of
from covey.app.landing.candidates import Candidates
from covey.core.errors import Interrupted
from covey.core.queue.planner import Candidate
from covey.core.verdict import Verdict


class _Trial(NamedTuple):
    future: Future[list[Verdict]]
    off: threading.Event
    began: float


class Trials:
    def __init__(self, ctx: Context, candidates: Candidates) -> None:
        self._ctx, self._candidates = ctx, candidates
        self._pool = ThreadPoolExecutor(2 * ctx.config.gates.jobs + 2)
        self.running: dict[Candidate, _Trial] = {}
        self.passed: dict[Candidate, bool] = {}
        self.reds: dict[Candidate, Verdict] = {}

    def run_only(self, wanted: Sequence[Candidate], landed: Candidate) -> None:
        for candidate in [each for each in self.running if each not in wanted]:
            self.running.pop(candidate).off.set()
        for candidate in (each for each in wanted if each not in self.running):
            whose = [name for name in candidate if name not in landed]
            commit, label = (
                self._candidates.build(candidate).commit,
                f"merged with {self._ctx.base}",
            )
            subject, off = (
                subject_of(self._ctx, commit, self._candidates.base, whose, label),
                threading.Event(),
            )
            future = self._pool.submit(self._run, subject, off)
            future.add_done_callback(lambda _: self._ctx.store.bell.ring())
            self.running[candidate] = _Trial(future, off, time.monotonic())

    def collect(self) -> None:
        if done := [trial for trial in self.running.values() if trial.future.done()]:
            # Those that began together end together, and all their results make a better plan.
            began = min(trial.began for trial in done)
            siblings = [each.future for each in self.running.values() if each.began - began < 0.5]
            wait(siblings, min((time.monotonic() - began) / 8, 5))
        for candidate in [each for each, trial in self.running.items() if trial.future.done()]:
            red = first_red(self.running.pop(candidate).future.result())
            self.passed[candidate] = red is None
            self.reds |= {candidate: red} if red else {}

    def close(self) -> None:
        self.run_only([], ())
        self._pool.shutdown()

    def _run(self, subject: Subject, off: threading.Event) -> list[Verdict]:
        def meanwhile() -> None:
            if off.is_set() or self._ctx.stopping.is_set():
                raise Interrupted

        return run_gates(self._ctx, subject, meanwhile)
