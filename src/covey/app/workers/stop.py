"""Ending workers. Their worktrees, branches and conversations stay."""

from collections.abc import Sequence

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.oneshot.shots import end_shots
from covey.app.parallel import each
from covey.app.setup.tamper import tampered_for
from covey.app.tasks.ownership import own, own_name
from covey.app.tasks.worktree import save_snapshot
from covey.app.tidy.upkeep import JOB as UPKEEP
from covey.app.workers.line import environment_file
from covey.app.workers.sandbox import collect_commits, release_if_unwanted
from covey.core.errors import CoveyError
from covey.core.stages import WORKING, Stage, Trigger
from covey.core.task import Task, moved


def end_worker(ctx: Context, task: Task) -> Task:
    """End its processes and close its pane. The caller owns the task."""
    if (worker := task.worker) is not None:
        ctx.runner.end([worker.launch])
        surfaces = {} if task.headless else ctx.terminal.surfaces(worker.server)
        if surface := surfaces.get(worker.launch):
            ctx.terminal.close(surface)
        if worker.sandboxed:
            try:
                collect_commits(ctx, task, ended=True)
            except CoveyError as error:  # Every later command tries again.
                ctx.notify(str(error))
        task = ctx.store.save(replace(task, worker=None), "stopped")
    release_if_unwanted(ctx, task)
    return task


def stop_worker(ctx: Context, task: Task) -> Task:
    if task.dozing:
        environment_file(ctx, task.id).unlink(missing_ok=True)
        task = ctx.store.save(replace(task, dozing=False))
    if task.worker is not None:
        task = end_worker(ctx, task)
        _snapshot(ctx, task)
    return task


def _snapshot(ctx: Context, task: Task) -> None:
    if not tampered_for(ctx, task):  # It would run a planted filter.
        save_snapshot(ctx, task)


def suspend_worker(ctx: Context, task: Task) -> Task:
    """A headless worker that has done its phase stays on record, for the next `go` to collect."""
    job = task.worker.launch if task.headless and task.worker else None
    if job and ctx.runner.known(job) and not ctx.runner.running(job) and ctx.runner.wait(job).ok:
        _snapshot(ctx, task)
        return task
    return stop_worker(ctx, task)


def stop(ctx: Context, names: Sequence[str]) -> list[Task | CoveyError]:
    """A headless task is held as well, or a running `go` would start it again."""

    def stop_one(name: str) -> Task:
        with own(ctx, name, demand=True) as task:
            task = suspend_worker(ctx, task)
            end_shots(ctx, task.id)
            if task.headless and task.stage in WORKING | {Stage.CHECKING}:
                task = moved(task, Trigger.HOLD, f"stopped; `covey task retry {name}` goes on")
            return ctx.store.save(task)

    return each(ctx, stop_one, dict.fromkeys(names))


def is_driving(ctx: Context) -> bool:
    return ctx.folder.lock("drive").is_held()


def stop_all(ctx: Context) -> list[Task | CoveyError]:
    """Every `go`, every worker and the broker. The next `go` or `start` goes on where they were."""

    def stop_one(task: Task) -> Task:
        with own_name(ctx, task.name, demand=True) as current:
            return suspend_worker(ctx, current) if current else task

    working = {task.name for task in ctx.store.tasks() if task.worker}
    ctx.store.emit("stop")
    with ctx.folder.lock("drive").hold():
        tasks = [
            task for task in ctx.store.tasks() if task.worker or task.dozing or task.name in working
        ]
        stopped = each(ctx, stop_one, tasks)
        end_shots(ctx)
        # Gate runs that a killed command left behind.
        gates = [bench.pending.job for bench in ctx.store.benches.all() if bench.pending]
        loops = [job.name for job in ctx.folder.jobs.glob("go-*") if ctx.runner.running(job.name)]
        ctx.runner.end([*gates, *loops, UPKEEP])
        ctx.broker.stop()
    return stopped
