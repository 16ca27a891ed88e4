"""Turns results into text."""

import os
import platform
import shutil
import subprocess
from collections.abc import Sequence
from statistics import median
from textwrap import indent

from bench.scenario import Faster, Limits, Result, Scenario, Target, Under, Within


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


def row(target: Target, covey: Result, other: Result | None = None) -> str:
    ours, theirs = median_seconds(covey), other and median_seconds(other)
    ratio = theirs / ours if ours and theirs else None
    lines = [line(covey.side.name, figures(covey))]
    if other is not None:
        shown = 1 / ratio if ratio and isinstance(target, Within) else ratio
        lines += [
            line(other.side.name, figures(other)),
            line("ratio", f"{shown:.2f}×" if shown else "none"),
        ]
    return "\n".join([*lines, line("target", verdict(target, covey, ratio))])


def line(label: str, text: str) -> str:
    first, newline, rest = text.partition("\n")
    return f"  {label:<18}{first}{newline}{indent(rest, ' ' * 22)}"


def median_seconds(result: Result) -> float | None:
    times = [sample.seconds for sample in result.samples if sample.seconds is not None]
    return median(times) if times else None


def readings(result: Result, unit: str) -> list[float]:
    return [sample.readings[unit] for sample in result.samples]


def figures(result: Result) -> str:
    if result.skipped:
        return f"not run: {result.skipped}"
    if result.error:
        return f"error: {result.error}"
    if (middle := median_seconds(result)) is None:
        units = result.samples[0].readings
        return "\n".join(spread(readings(result, unit), ".3g", unit) for unit in units)
    scale, style, unit = (1000, ".1f", "ms") if middle < 0.1 else (1, ".2f", "s")
    times = spread([sample.seconds * scale for sample in result.samples], style, unit)
    counts = [sample.test_runs for sample in result.samples if sample.test_runs is not None]
    return f"{times}, {spread(counts, 'g', 'test runs')}" if counts else times


def spread(values: Sequence[float], style: str, unit: str) -> str:
    return f"{median(values):{style}} {unit} ({min(values):{style}}-{max(values):{style}})"


def verdict(target: Target, covey: Result, ratio: float | None) -> str:
    seconds = median_seconds(covey)
    match target:
        case None:
            return "none"
        case Faster(times):
            goal, met = f"{times:g}× faster", None if ratio is None else ratio >= times
        case Under(limit):
            goal, met = f"under {limit:g} s", None if seconds is None else seconds < limit
        case Within(times):
            goal, met = (
                f"at most {times:g}× its time",
                None if ratio is None else ratio * times >= 1,
            )
        case Limits(most):
            goal = "at most " + " and ".join(f"{limit:g} {unit}" for unit, limit in most.items())
            within = (median(readings(covey, unit)) <= limit for unit, limit in most.items())
            met = all(within) if covey.samples else None
    outcome = {True: "met", False: "missed", None: "not measured"}[met]
    return f"{goal}: {outcome}"
