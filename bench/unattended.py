"""8 prompts to 8 landed changes, beside bernstein. Agents and tests take 2 s, four at a time.

About half of bernstein's time is a wait: it starts two agents, meets its own limit on spawns, and
backs off for some 30 s before it starts the other two.
"""

import json
from functools import cache
from pathlib import Path

from bench import repositories
from bench.lab import COVEY, SCRIPTS, Argument, Command, Lab, Stopwatch, require, write
from bench.peers import Peer
from bench.scenario import Contest, Faster, Sample, Scenario, Side

BERNSTEIN = Peer("bernstein", "3.23.0", min_python=(3, 12))
PROMPTS = {f"t{number}.txt": f"Create t{number}.txt" for number in range(1, 9)}
JOBS = 4
TEST = "sh test.sh"


def covey(lab: Lab) -> Sample:
    # No judges, because bernstein's side has no review by a model either.
    gates = {"test": TEST, "jobs": JOBS, "judges": []}
    with lab.covey(SCRIPTS / "headless-agent.sh", gates=gates):
        options = ["--agent", "standin", "--jobs", str(JOBS), "--land"]
        sample, go = time_landing(lab, COVEY, "go", *PROMPTS.values(), *options)
        go.finish()
    return sample


def bernstein(lab: Lab) -> Sample:
    configure_bernstein(lab)
    # Without --cli it looks for a real agent, whatever its two files say.
    options = ["--cli", "generic", "--auto-approve", "--quiet"]
    sample, _ = time_landing(lab, "bernstein", "run", "plan.yaml", *options)
    return sample


def time_landing(lab: Lab, *argv: Argument) -> tuple[Sample, Command]:
    """Time a command until the local `main` holds every task's file."""
    main = lab.repo / ".git" / "refs" / "heads" / "main"

    def holds_all(commit: str) -> bool:
        return PROMPTS.keys() <= set(lab.run("git", "ls-tree", "--name-only", commit).split())

    remembered = cache(holds_all)

    def landed() -> bool:
        # Asking git at each poll would take a core from the run, so read the ref's file.
        try:
            return remembered(main.read_text().strip())
        except OSError:
            return holds_all("main")

    stopwatch = Stopwatch()
    command = lab.start(*argv)
    command.until(landed, "every task landed")
    sample = Sample(stopwatch.seconds(), repositories.count_test_runs(lab))
    require(sample.test_runs, "the tasks landed without a test run")
    return sample, command


def configure_bernstein(lab: Lab) -> None:
    shared = {"cli": "generic", "max_agents": JOBS}
    settings = shared | {
        "goal": "Add files",
        "model": "stand-in",
        "internal_llm_provider": "none",
        "evolution_enabled": False,
        "quality_gates": {
            "enabled": True,
            "lint": False,
            "tests": True,
            "test_command": TEST,
            # Without a pipeline, the test gate skips changes that hold no Python.
            "pipeline": [{"name": "tests", "condition": "always", "command_override": TEST}],
        },
    }
    steps = [
        {"title": prompt, "role": "backend", "scope": "small", "complexity": "low", "files": [file]}
        for file, prompt in PROMPTS.items()
    ]
    plan = shared | {"name": "lab", "stages": [{"name": "all", "steps": steps}]}
    write(lab.repo / "bernstein.yaml", json.dumps(settings))
    write(lab.repo / "plan.yaml", json.dumps(plan))
    write(lab.repo / ".gitignore", ".sdd/\n")
    lab.run("git", "add", ".")
    lab.run("git", "commit", "-m", "Configure bernstein")
    lab.run("git", "push")

    # Only this file makes it merge instead of opening pull requests.
    write(lab.repo / ".sdd/runtime/run_config.json", json.dumps({"merge_strategy": "direct"}))
    lab.env["BERNSTEIN_ALLOW_MERGE_TO_DEFAULT_BRANCH"] = "1"
    # With these two it skips cloning a catalogue of agents as it starts.
    write(lab.home / ".bernstein/catalogs/.agency.synced", "")
    write(lab.home / ".bernstein/catalogs/agency/agents.lock", "")
    # It checks for the first name and runs the second.
    for name in ("generic", "generic-cli"):
        lab.link(SCRIPTS / "bernstein-agent.sh", name)


def prepare(scratch: Path) -> Contest:
    return Contest(
        repositories.slow_tests(scratch), Side("covey", covey), BERNSTEIN.side(bernstein)
    )


SCENARIOS = [
    Scenario(
        "prompt-to-landed",
        "8 tasks from prompt to landed; agents and tests take 2 s",
        Faster(4),
        prepare,
    ),
]
