"""Turns results into text."""

import os
import platform
import shutil
import subprocess
from collections.abc import Sequence
from statistics import median
from textwrap import indent

from bench.scenario import Faster, Result, Scenario, Target, Under


def header(runs: int) -> str:
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return (
        f"{platform.system()} {platform.machine()}, {cpus} CPUs, "
        f"python {platform.python_version()}, {version('git', '--version')}, "
        f"{version('tmux', '-V')}\n"
        f"median (range); runs of each side: {runs}"
    )


def version(tool: str, flag: str) -> str:
    if not shutil.which(tool):
        return f"no {tool}"
    output = subprocess.run([tool, flag], capture_output=True, text=True).stdout
    return output.strip().replace(" version", "")


def title(scenario: Scenario) -> str:
    return f"{scenario.name}: {scenario.summary}"


def row(target: Target, covey: Result, other: Result) -> str:
    ours, theirs = median_seconds(covey), median_seconds(other)
    ratio = theirs / ours if ours and theirs else None
    return "\n".join(
        [
            line(covey.side.name, figures(covey)),
            line(other.side.name, figures(other)),
            line("ratio", f"{ratio:.2f}×" if ratio else "none"),
            line("target", verdict(target, ours, ratio)),
        ]
    )


def line(label: str, text: str) -> str:
    first, newline, rest = text.partition("\n")
    return f"  {label:<18}{first}{newline}{indent(rest, ' ' * 22)}"


def median_seconds(result: Result) -> float | None:
    return median(sample.seconds for sample in result.samples) if result.samples else None


def figures(result: Result) -> str:
    if result.skipped:
        return f"not run: {result.skipped}"
    if result.error:
        return f"error: {result.error}"
    times = spread([sample.seconds for sample in result.samples], ".2f", "s")
    counts = [sample.test_runs for sample in result.samples if sample.test_runs is not None]
    return f"{times}, {spread(counts, 'g', 'test runs')}" if counts else times


def spread(values: Sequence[float], style: str, unit: str) -> str:
    return f"{median(values):{style}} {unit} ({min(values):{style}}-{max(values):{style}})"


def verdict(target: Target, seconds: float | None, ratio: float | None) -> str:
    match target:
        case None:
            return "none"
        case Faster(times):
            goal, met = f"{times:g}× faster", None if ratio is None else ratio >= times
        case Under(limit):
            goal, met = f"under {limit:g} s", None if seconds is None else seconds < limit
    outcome = {True: "met", False: "missed", None: "not measured"}[met]
    return f"{goal}: {outcome}"
