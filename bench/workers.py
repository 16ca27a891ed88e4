"""Starting and removing 8 interactive workers, beside a plain script that takes them in turn."""

import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import psutil

from bench import repositories
from bench.lab import COVEY, SCRIPTS, Argument, Lab, Stopwatch, is_running, require
from bench.scenario import Contest, Faster, Sample, Scenario, Side, Unavailable, Under

BRANCHES = [f"b{number}" for number in range(1, 9)]
AGENT = SCRIPTS / "idle-agent.sh"
SETTLING_SECONDS = 5
"""So that the broker's start, and its first look at each worktree, do not count as removing."""


@dataclass(frozen=True)
class Project:
    """An agent that does not find `ready_file` as it starts was started too early."""

    repository: Callable[[Path], Path]
    ready_file: str
    setup: str | None = None


DJANGO = Project(repositories.django, ready_file="tox.ini")
NPM = Project(repositories.npm_workspace, "node_modules/.package-lock.json", setup="npm ci")


@dataclass(frozen=True)
class Commands:
    start: list[Argument]
    remove: list[Argument]


Tool = Callable[[Lab, Project], AbstractContextManager[Commands]]


@contextmanager
def covey(lab: Lab, project: Project, *, warm: bool) -> Iterator[Commands]:
    setup = {"setup": project.setup} if project.setup else {}
    with lab.covey(AGENT, worktree={"spares": 0, **setup}):
        if warm:
            lab.run(COVEY, "warm", str(len(BRANCHES)))
        yield Commands(
            start=[COVEY, "start", *BRANCHES, "--agent", "standin", "--no-attach"],
            remove=[COVEY, "remove", *BRANCHES],
        )


@contextmanager
def plain_script(lab: Lab, project: Project) -> Iterator[Commands]:
    folder = lab.root / "worktrees"
    yield Commands(
        start=[SCRIPTS / "plain-start.sh", folder, project.setup or ":", AGENT, *BRANCHES],
        remove=[SCRIPTS / "plain-remove.sh", folder, *BRANCHES],
    )


def time_start(tool: Tool, project: Project, lab: Lab) -> Sample:
    with tool(lab, project) as commands:
        seconds, workers = start_workers(lab, project, commands)
        branches = [clean_branch(lab, Path(worker.cwd())) for worker in workers]
        require(sorted(branches) == BRANCHES, f"the workers are on the branches {branches}")
    return Sample(seconds)


def time_remove(tool: Tool, project: Project, lab: Lab) -> Sample:
    with tool(lab, project) as commands:
        _, workers = start_workers(lab, project, commands)
        worktrees = [Path(worker.cwd()) for worker in workers]
        time.sleep(SETTLING_SECONDS)
        stopwatch = Stopwatch()
        removal = lab.start(*commands.remove)
        removal.finish()
        removal.until(lambda: not any(map(is_running, workers)), "the workers ended")
        seconds = stopwatch.seconds()
        known = lab.run("git", "worktree", "list", "--porcelain").splitlines()
        for worktree in worktrees:
            require(not worktree.exists(), f"{worktree} is still there")
            require(f"worktree {worktree}" not in known, f"git still lists {worktree}")
    return Sample(seconds)


def start_workers(
    lab: Lab, project: Project, commands: Commands
) -> tuple[float, list[psutil.Process]]:
    """Return the time until every agent has signalled, and the agents."""
    signals = lab.home / "signals"
    signals.touch()
    lab.env["BENCH_READY_FILE"] = project.ready_file
    stopwatch = Stopwatch()
    launch = lab.start(*commands.start)
    launch.until(lambda: signals.read_text().count("\n") >= len(BRANCHES), "every agent ran")
    seconds = stopwatch.seconds()
    launch.finish()
    return seconds, [signalled(line) for line in signals.read_text().splitlines()]


def signalled(line: str) -> psutil.Process:
    pid, state = line.split()
    require(state == "ready", "an agent started before its worktree was ready")
    require(psutil.pid_exists(int(pid)), "an agent has ended")
    return psutil.Process(int(pid))


def clean_branch(lab: Lab, worktree: Path) -> str:
    changes = lab.run("git", "status", "--porcelain", "--untracked-files=no", cwd=worktree)
    require(not changes, f"{worktree} is not a whole checkout")
    return lab.run("git", "branch", "--show-current", cwd=worktree).strip()


def prepare(
    timed: Callable[[Tool, Project, Lab], Sample],
    project: Project,
    scratch: Path,
    *,
    warm: bool = False,
) -> Contest:
    if not shutil.which("tmux"):
        raise Unavailable("tmux is not on the PATH")
    return Contest(
        project.repository(scratch),
        covey=Side("covey", partial(timed, partial(covey, warm=warm), project)),
        other=Side("plain script", partial(timed, plain_script, project)),
    )


SCENARIOS = [
    Scenario(
        "start-cold",
        "8 workers running in Django's source, with no spares",
        Faster(1.3),
        partial(prepare, time_start, DJANGO),
    ),
    Scenario(
        "start-spares",
        "8 workers running in Django's source, after `covey warm 8`",
        Faster(5),
        partial(prepare, time_start, DJANGO, warm=True),
    ),
    Scenario(
        "remove",
        "8 running workers and their worktrees of Django's source removed; those were spares",
        Under(1),
        partial(prepare, time_remove, DJANGO, warm=True),
    ),
    Scenario(
        "remove-cold",
        "the same, with new checkouts in which git has not run yet",
        Under(1),
        partial(prepare, time_remove, DJANGO),
    ),
    Scenario(
        "start-npm",
        "8 workers running in a small npm workspace, each after `npm ci`",
        None,
        partial(prepare, time_start, NPM),
    ),
]
