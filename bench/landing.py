"""Landing branches on a remote's main, beside mergetrain. The test takes 2 s.

Each side is timed until its command ends, so the blame that follows the landing counts. Test runs
are counted until the last push.
"""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from bench import repositories
from bench.lab import COVEY, SCRIPTS, Lab, Stopwatch, require, write
from bench.peers import Peer
from bench.scenario import Contest, Faster, Sample, Scenario, Side, Target

MERGETRAIN = Peer("mergetrain", "3.7.1", min_python=(3, 11))
TEST, TEST_SECONDS = "sh test.sh", 2
BRANCHES = [f"b{number}" for number in range(1, 9)]

Faults = Mapping[str, str]
"""The file that a branch adds, where that is not a harmless one."""


def make_branches(lab: Lab, faults: Faults) -> None:
    hook = lab.root / "origin.git" / "hooks" / "post-receive"
    write(hook, f"#!/bin/sh\ncp {lab.home}/test-runs {lab.home}/test-runs-until-push\n")
    hook.chmod(0o755)
    for branch in BRANCHES:
        folder = lab.root / branch
        lab.run("git", "worktree", "add", "-q", "-b", branch, folder)
        write(folder / faults.get(branch, branch), f"{branch}\n")
        lab.run("git", "add", ".", cwd=folder)
        lab.run("git", "commit", "-qm", branch, cwd=folder)


def landed(lab: Lab, faults: Faults) -> int:
    files = lab.run("git", "ls-tree", "--name-only", "main", cwd=lab.root / "origin.git").split()
    require("BAD" not in files and not {"PAIR_A", "PAIR_B"} <= set(files), "main is broken")
    return sum(faults.get(branch, branch) in files for branch in BRANCHES)


def covey(faults: Faults, jobs: int, lab: Lab) -> Sample:
    make_branches(lab, faults)
    gates = {"test": TEST, "jobs": jobs}
    with lab.covey(SCRIPTS / "idle-agent.sh", gates=gates, land={"via": "push"}):
        stopwatch = Stopwatch()
        lab.start(COVEY, "land", *BRANCHES).process.wait()
        seconds = stopwatch.seconds()
    require(landed(lab, faults) == len(BRANCHES) - bool(faults), "an innocent branch did not land")
    return sample(lab, faults, seconds)


def mergetrain(faults: Faults, lab: Lab) -> Sample:
    settings = f"{{version: 2, project: {{name: lab}}, gates: [{{name: tests, run: {TEST}}}]}}\n"
    write(lab.repo / ".mergetrain.yaml", settings)
    write(lab.repo / ".gitignore", ".mergetrain/\n")
    lab.run("git", "add", ".")
    lab.run("git", "commit", "-qm", "Configure mergetrain")
    lab.run("git", "push", "-q")
    make_branches(lab, faults)
    stopwatch = Stopwatch()
    for branch in BRANCHES:
        order = ("mergetrain", "enqueue", "--task", branch, "--branch", branch, "--auto")
        lab.start(*order).process.wait()
    lab.start("mergetrain", "daemon", "--once").process.wait()
    seconds = stopwatch.seconds()
    require(landed(lab, faults) == len(BRANCHES) - len(faults), "an innocent branch did not land")
    return sample(lab, faults, seconds)


def sample(lab: Lab, faults: Faults, seconds: float) -> Sample:
    runs = len((lab.home / "test-runs-until-push").read_text().splitlines())
    require(faults or runs == 1, f"a good batch took {runs} test runs")
    return Sample(seconds if faults else seconds - TEST_SECONDS, runs)


def scenario(name: str, summary: str, target: Target, faults: Faults, jobs: int) -> Scenario:
    def prepare(scratch: Path) -> Contest:
        return Contest(
            repositories.slow_tests(scratch),
            Side("covey", partial(covey, faults, jobs)),
            MERGETRAIN.side(partial(mergetrain, faults)),
        )

    return Scenario(name, summary, target, prepare)


BAD, PAIR = {"b5": "BAD"}, {"b3": "PAIR_A", "b6": "PAIR_B"}
SCENARIOS = [
    scenario("land-good", "8 good branches; the time beyond the one test run", Faster(2), {}, 1),
    scenario("land-bad", "8 branches, the fifth bad; 4 jobs", Faster(2), BAD, 4),
    scenario("land-pair", "8 branches, 3 and 6 red together; 4 jobs", Faster(3), PAIR, 4),
    scenario("land-bad-1", "8 branches, the fifth bad; 1 job", None, BAD, 1),
    scenario("land-pair-1", "8 branches, 3 and 6 red together; 1 job", None, PAIR, 1),
]
