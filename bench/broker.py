"""The broker: how soon a prompt is known, what a hook call takes, and what idle workers cost."""

import json
import random
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median, quantiles

import psutil

from bench import repositories
from bench.lab import COVEY, SCRIPTS, Lab, is_running, require, wait_for
from bench.scenario import Contest, Limits, Sample, Scenario, Side, Unavailable, Under, Within
from covey.core.launch import MARK
from tests.rig.broker import request

AGENT = SCRIPTS / "prompting-agent.sh"
CALLS = 200
SETTLING_SECONDS = 12
WINDOW_SECONDS = 30
CPU, MEMORY = "% of a core", "MB"
MCP_HEADERS = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}


class Worker:
    """A running stand-in, for which the benchmark makes the calls that a real agent makes."""

    def __init__(self, pid: int) -> None:
        self.process = psutil.Process(pid)
        self.env = self.process.environ()
        del self.env[MARK]
        self.name, self.argv = self.env["COVEY_TASK"], shlex.split(self.env["COVEY_HOOK"])

    def call(self, method: str, path: str, body: object = None, **options: object) -> dict:
        url, token = self.env["COVEY_BROKER_URL"], self.env["COVEY_TOKEN"]
        status, reply = request(url, method, path, token, body, **options)
        require(status == 200, f"{path} answered {status}: {reply}")
        return reply

    def hook(self, event: str, *mode: str, **fields: object) -> subprocess.Popen[bytes]:
        return launched([*self.argv, *mode], self.env, {"hook_event_name": event, **fields})

    def show(self, line: str) -> None:
        Path(self.env["HOME"], f"{self.name}.fifo").write_text(f"{line}\n")


def launched(argv: Sequence[str], env: dict[str, str], payload: object) -> subprocess.Popen[bytes]:
    """In a session of its own, since `covey stop` ends every one that holds a worker's process."""
    process = subprocess.Popen(
        argv, env=env, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True
    )
    process.stdin.write(json.dumps(payload).encode())
    process.stdin.close()
    return process


@contextmanager
def workers(lab: Lab, number: int) -> Iterator[list[Worker]]:
    signals = lab.home / "signals"
    signals.touch()
    with lab.covey(AGENT, worktree={"spares": 0}):
        names = [f"b{each}" for each in range(number)]
        lab.run(COVEY, "start", *names, "--agent", "standin", "--no-attach")
        require(wait_for(lambda: signals.read_text().count("\n") == number), "an agent never ran")
        started = [Worker(int(pid)) for pid in signals.read_text().split()]
        started[0].call("GET", "/status")
        yield started


def time_prompts(lab: Lab, *, by_hook: bool) -> Sample:
    """From the agent's first move until a client that waits for events has heard of the item."""
    times, after = [], 0
    with workers(lab, 25) as started:
        for number, worker in enumerate(started * (4 if by_hook else 1)):
            time.sleep(random.uniform(0, 0.1 if by_hook else 0.7))  # Out of step with the broker.
            command, began = f"make target-{number}-", time.perf_counter()
            if by_hook:
                call = {"tool_name": "Bash", "tool_input": {"command": command}}
                hook = worker.hook("PermissionRequest", "ask", **call)
            else:
                worker.show(f"Run {command}? [y/n]")
            while True:
                events = worker.call("GET", f"/events?after={after}&wait=20")["events"]
                require(events, f"{worker.name}'s prompt never reached the inbox")
                after = events[-1]["seq"]
                if any(each["type"] == "inbox" and command in each["text"] for each in events):
                    break
            times.append(time.perf_counter() - began)
            if by_hook:
                worker.hook("PostToolUse", **call).wait()
                hook.wait()
    return Sample(quantiles(times, n=20, method="inclusive")[-1])


def median_time(launch: Callable[[], subprocess.Popen[bytes]]) -> Sample:
    times = []
    for _ in range(CALLS):
        began = time.perf_counter()
        require(launch().wait() == 0, "a call failed")
        times.append(time.perf_counter() - began)
    return Sample(median(times))


def time_hook(lab: Lab) -> Sample:
    call = {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_response": "x" * 2000}
    with workers(lab, 1) as (worker,):
        sample = median_time(lambda: worker.hook("PostToolUse", **call))
        require(not any(Path(worker.env["COVEY_SPOOL"]).iterdir()), "a call was spooled")
        activity = worker.call("GET", "/status")["tasks"][0]["activity"]
        require(activity == "working", f"the worker is {activity}")
    return sample


def time_python(lab: Lab) -> Sample:
    return median_time(lambda: launched([sys.executable, "-c", "pass"], lab.env, {}))


def idle_cost(lab: Lab) -> Sample:
    """Of all but tmux and the agents. Memory is PSS: a shared page counts by its share."""
    with workers(lab, 50) as started:
        hooks = []
        for worker in started:
            listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
            require(worker.call("POST", "/mcp", listing, headers=MCP_HEADERS)["result"], "no tools")
            for event in ("UserPromptSubmit", "Stop"):
                worker.hook(event).wait()
            hooks.append(worker.hook("Stop", "wait"))
        time.sleep(SETTLING_SECONDS)
        waiting = [psutil.Process(hook.pid) for hook in hooks]
        others = {*waiting, *(worker.process for worker in started)}
        tmux = {worker.process.parent() for worker in started}
        ours = list(set(lab._processes()) - others - tmux)
        groups = (ours, waiting, tmux)
        before = list(map(cpu_seconds, groups))
        time.sleep(WINDOW_SECONDS)
        cpu = [
            (cpu_seconds(group) - then) / WINDOW_SECONDS * 100
            for group, then in zip(groups, before, strict=True)
        ]
        readings = {
            CPU: cpu[0],
            MEMORY: megabytes(ours),
            "MB resident in the broker alone": max(each.memory_info().rss for each in ours) / 1e6,
            "% of a core more in 50 waiting hooks": cpu[1],
            "MB more in 50 waiting hooks": megabytes(waiting),
            "% of a core in tmux": cpu[2],
        }
        activities = {task["activity"] for task in started[0].call("GET", "/status")["tasks"]}
        require(activities == {"idle"}, f"the workers are {activities}")
        require(all(map(is_running, waiting)), "a hook has stopped waiting")
    return Sample(None, readings=readings)


def cpu_seconds(processes: Sequence[psutil.Process]) -> float:
    """With that of their children that have ended."""
    return sum(sum(each.cpu_times()[:4]) for each in processes)


def megabytes(processes: Sequence[psutil.Process]) -> float:
    return sum(each.memory_full_info().pss for each in processes) / 1e6


def prepare(run: Callable[[Lab], Sample], other: Side | None, scratch: Path) -> Contest:
    if not shutil.which("tmux"):
        raise Unavailable("tmux is not on the PATH")
    if run is idle_cost and not psutil.LINUX:
        raise Unavailable("only Linux tells a process's share of shared memory")
    return Contest(repositories.slow_tests(scratch), Side("covey", run), other)


SCENARIOS = [
    Scenario(
        "prompt-hook",
        "a prompt that a hook reports is in the inbox, p95 of 100 among 25 workers",
        Under(0.1),
        partial(prepare, partial(time_prompts, by_hook=True), None),
    ),
    Scenario(
        "prompt-screen",
        "a prompt that shows only on the screen is in the inbox, p95 of 25 among 25 workers",
        Under(1),
        partial(prepare, partial(time_prompts, by_hook=False), None),
    ),
    Scenario(
        "hook",
        f"one hook call, the broker's reply included, median of {CALLS}",
        Within(2.5),
        partial(prepare, time_hook, Side("python -c pass", time_python)),
    ),
    Scenario(
        "idle",
        f"Covey's processes over {WINDOW_SECONDS} s with 50 idle workers and MCP loaded; PSS",
        Limits({CPU: 0.5, MEMORY: 100}),
        partial(prepare, idle_cost, None),
    ),
]
