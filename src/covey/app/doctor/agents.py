"""The agents that are installed or asked for, and their logins."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from covey.agents.catalog import MARKERS, dialect_of
from covey.agents.logins import LOGINS
from covey.app.doctor.findings import Finding, Patient, of_error
from covey.app.doctor.running import probe
from covey.app.setup.agents import find_program
from covey.app.setup.trust import is_trusted
from covey.core.config.agent import Agent
from covey.core.config.schema import Config
from covey.core.errors import UsageError
from covey.core.launch import inherited
from covey.core.templates import variables
from covey.core.text import listed, nearest, one_line


def check(patient: Patient) -> Iterator[Finding]:
    agents = patient.config.agents
    paths = {name: find_program(each, patient.home, patient.env) for name, each in agents.items()}
    installed = {name: path for name, path in paths.items() if path}
    with ThreadPoolExecutor(16) as pool:
        yield from pool.map(partial(_examined, patient), installed, installed.values())
    for key, name, headless in _choices(patient.config):
        if name not in agents:
            detail = f"there is no agent {name}"
            remedy = f"{nearest(name, agents)}`covey agent list` shows them"
        elif name not in installed:
            detail = (
                f"agent {name} needs the program {agents[name].program[0]}, which was not found"
            )
            remedy = "install it, correct its `command`, or choose another"
        elif headless and not agents[name].runs_headless:
            detail, remedy = f"{name} cannot run headless", "give it headless_args"
        else:
            continue
        yield Finding(key, "warn" if key.startswith("presets.") else "fail", detail, remedy)
    if not installed:
        remedy = f"install one ({listed(agents, 20)}), or add yours with `covey agent add`"
        yield Finding("agents", "warn", "no agent is installed", remedy)


def _choices(config: Config) -> list[tuple[str, str, bool]]:
    """Each setting that names an agent, and whether that has to run headless."""
    named = [
        ("default_agent", config.default_agent, False),
        ("default_spec_agent", config.default_spec_agent, False),
        ("gates.judge_agent", config.gates.judge_agent, True),
        ("supervisor.agent", config.supervisor.agent, True),
        *(("go.agents", name, True) for name in config.go.caps(1)),
        *((f"presets.{key}.agent", preset.agent, False) for key, preset in config.presets.items()),
    ]
    return [(key, name, headless) for key, name, headless in named if name]


def _examined(patient: Patient, name: str, path: str) -> Finding:
    agent, ctx = patient.config.agents[name], patient.ctx
    try:
        dialect_of(agent)
    except UsageError as error:
        return of_error(name, error)
    # Even your own config may name a program that the repository brings.
    brought = ctx and Path(path).is_relative_to(ctx.place.home) and not is_trusted(ctx)
    if brought or agent != patient.trusted.agents.get(name):
        return Finding(name, "warn", f"{path} was not run: it is not trusted", "see `covey trust`")
    program = (path, *agent.program[1:])
    env = inherited(patient.env, MARKERS) | agent.env | {"COVEY_PROBE": "1"}
    about = path
    if (asked := agent.probes.get("version")) and not variables(asked.args):
        ran = probe((*program, *asked.args), env)
        if ran.status != 0:
            detail = f"`{path} {' '.join(asked.args)}` {ran.problem}"
            return Finding(name, "warn", detail, "run that yourself, and reinstall it if need be")
        lines = ran.output.split("\n")
        about = one_line(next((line for line in lines if re.search(r"\d\.\d", line)), path), 60)
    state, remedy = _login(agent, program, env)
    return Finding(name, "warn" if remedy else "ok", f"{about}; {state}", remedy)


def _login(agent: Agent, program: tuple[str, ...], env: dict[str, str]) -> tuple[str, str]:
    unknown = "its login was not checked"
    if (login := LOGINS.get(agent.dialect)) is None:
        return unknown, ""
    if evidence := login.evidence(env):
        return evidence, ""
    remedy = login.remedy.format(program=agent.program[0])
    if not login.args:
        return ("not logged in", remedy) if login.conclusive else (unknown, "")
    ran = probe((*program, *login.args), env)
    if re.search(login.out, ran.output):
        return "not logged in", remedy
    if ran.status != 0:
        return "it did not say whether it is logged in", f"if it is not, {remedy}"
    return "logged in", ""
