"""From an edit to its conflict being known, among 25 tasks that all have uncommitted work.

Covey's time is that of a whole hook call whose reply holds the warning. The plain script makes one
round of `git status`, which is the least that polling takes, and finds only the files' names.
"""

import shutil
import time
from functools import partial
from pathlib import Path
from statistics import quantiles

from bench import repositories
from bench.lab import COVEY, SCRIPTS, Lab, require, wait_for
from bench.scenario import Contest, Sample, Scenario, Side, Unavailable, Under

TASKS = [f"t{number:02}" for number in range(25)]
AGENT = SCRIPTS / "hooked-agent.sh"
LARGE_FILES = (
    "django/db/models/query.py",
    "django/db/models/base.py",
    "django/db/models/sql/query.py",
    "django/forms/models.py",
    "django/contrib/admin/options.py",
)
LINES_APART = 40


def edit(worktree: Path, number: int, sharing: int, *, in_the_place_of: int) -> None:
    """Tasks form groups of `sharing`. Each group has a file, and each task a place in that."""
    file = worktree / LARGE_FILES[number // sharing]
    lines = file.read_text().split("\n")
    lines[in_the_place_of * LINES_APART] = f"# {TASKS[number]}"
    file.write_text("\n".join(lines))


def begin(worktrees: list[Path], sharing: int) -> None:
    for number, worktree in enumerate(worktrees):
        edit(worktree, number, sharing, in_the_place_of=number)
        (worktree / "django" / f"{TASKS[number]}.py").write_text(f"NUMBER = {number}\n")
    time.sleep(2)  # Until then, git takes every file of a new checkout for suspect.


def neighbour(number: int, sharing: int) -> int:
    return number // sharing * sharing + (number + 1) % sharing


def with_covey(sharing: int, lab: Lab) -> Sample:
    with lab.covey(AGENT, worktree={"spares": 0}):
        lab.run(COVEY, "start", *TASKS, "--agent", "standin", "--no-attach")
        hooks = [lab.home / f"{task}.hook" for task in TASKS]
        require(wait_for(lambda: all(map(Path.exists, hooks))), "an agent did not start")
        worktrees = [lab.repo / ".covey" / "worktrees" / task for task in TASKS]
        begin(worktrees, sharing)
        for hook in hooks:
            require("conflicts" not in lab.run("sh", hook), "a warning came without a conflict")
        times = []
        for number, (worktree, hook) in enumerate(zip(worktrees, hooks, strict=True)):
            other = neighbour(number, sharing)
            edit(worktree, number, sharing, in_the_place_of=other)
            start = time.perf_counter()
            reply = lab.run("sh", hook)
            times.append(time.perf_counter() - start)
            require(f"# {TASKS[other]}" in reply, f"{TASKS[number]} did not get the other's line")
    return Sample(quantiles(times, n=20, method="inclusive")[-1])


def with_plain_script(sharing: int, lab: Lab) -> Sample:
    worktrees = [lab.root / "worktrees" / task for task in TASKS]
    for worktree in worktrees:
        lab.run("git", "worktree", "add", "--quiet", worktree)
    begin(worktrees, sharing)
    one_round = 'for each; do git -C "$each" status --porcelain; done | sort | uniq -d'
    times = []
    for _ in range(6):
        start = time.perf_counter()
        shared = lab.run("sh", "-c", one_round, "sh", *worktrees)
        times.append(time.perf_counter() - start)
        require(LARGE_FILES[0] in shared, "the shared file was not found")
    return Sample(max(times[1:]))  # The first round refreshes each index.


def prepare(sharing: int, scratch: Path) -> Contest:
    if not shutil.which("tmux"):
        raise Unavailable("tmux is not on the PATH")
    return Contest(
        repositories.django(scratch),
        covey=Side("covey", partial(with_covey, sharing)),
        other=Side("plain script", partial(with_plain_script, sharing)),
    )


SCENARIOS = [
    Scenario(
        "radar",
        "p95 from an edit to the warning; 25 tasks in Django's source, 5 to a file",
        Under(0.25),
        partial(prepare, 5),
    ),
    Scenario(
        "radar-one-file",
        "the same, with all 25 in one file",
        Under(0.25),
        partial(prepare, 25),
    ),
]
