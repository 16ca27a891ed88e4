"""What a project's own files say about how it is set up and tested."""

import json
import re
import shlex
import tomllib
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

from covey.core.checkouts.provision import node_setup

Read = Callable[[str], str | None]
"""A file's text; "" for a folder, and None if there is neither."""


class Proposal(NamedTuple):
    key: str
    value: Any
    why: str


_BY_FILE = {
    "Cargo.toml": "cargo test",
    "go.mod": "go test ./...",
    "mix.exs": "mix test",
    "gradlew": "./gradlew test",
    "pom.xml": "mvn -q test",
    ".rspec": "bundle exec rspec",
    "Package.swift": "swift test",
}
_SPECS = (
    ("openspec/changes", "openspec", "openspec/changes"),
    (".specify/specs", "speckit", ".specify/specs"),
    (".specify", "speckit", "specs"),
    ("docs/superpowers/plans", "superpowers", "docs/superpowers/plans"),
    ("_devprocess/requirements", "markdown", "_devprocess/requirements"),
)
_ENV_FILE = re.compile(r"\.env(\.(?!example|sample|template)[\w.]+)?")


def proposals(read: Read, ignored: Collection[str]) -> list[Proposal]:
    """A project of several languages gets the commands of each."""
    found = [*_node(read), *_python(read), *_others(read)]
    if not any(each.key == "gates.test" for each in found):
        found += list(_task_runners(read))[:1]
    if env_files := sorted(filter(_ENV_FILE.fullmatch, ignored)):
        found.append(Proposal("worktree.env.copy", env_files, "ignored, so no checkout has them"))
    if read("Cargo.toml") is not None:
        found.append(Proposal("worktree.cache", ["target"], "spares each checkout a full build"))
    for marker, kind, folder in _SPECS:
        if read(marker) is not None:
            found += [Proposal("specs.type", kind, marker), Proposal("specs.dir", folder, marker)]
            break
    return [
        _joined([each for each in found if each.key == key])
        for key in dict.fromkeys(p.key for p in found)
    ]


def _joined(same: list[Proposal]) -> Proposal:
    if len(same) == 1:
        return same[0]
    key, values = same[0].key, [each.value for each in same]
    value = values if key.startswith("gates.") else " && ".join(values)
    return Proposal(key, value, ", ".join(each.why for each in same))


def _node(read: Read) -> Iterator[Proposal]:
    try:
        manifest = json.loads(read("package.json") or "")
        scripts = dict(manifest.get("scripts", {}))
    except (ValueError, AttributeError, TypeError):
        return
    locks = (
        "pnpm-lock.yaml",
        ".yarnrc.yml",
        "yarn.lock",
        "bun.lock",
        "bun.lockb",
        "package-lock.json",
    )
    names = [name for name in locks if read(name) is not None]
    setup = node_setup(names) if names else "npm install --no-package-lock"
    if any(manifest.get(key) for key in ("dependencies", "devDependencies", "workspaces")):
        yield Proposal("worktree.setup", setup, names[0] if names else "package.json")
    for gate in ("lint", "build", "test"):
        script = str(scripts.get(gate, ""))
        # A gate that rewrites files is red, and npm's own placeholder always is.
        if script and not re.search(r"--fix|--write|no test specified", script):
            yield Proposal(f"gates.{gate}", f"{setup.split()[0]} run {gate}", "package.json")


def _python(read: Read) -> Iterator[Proposal]:
    files = ("pyproject.toml", "setup.cfg", "setup.py", "tox.ini", "pytest.ini", "requirements.txt")
    texts = {
        name: text for name in (*files, "requirements-dev.txt") if (text := read(name)) is not None
    }
    if not texts:
        return
    python, why = "python3", next(iter(texts))
    venv = next((v for v in (".venv", "venv") if read(f"{v}/bin/python") is not None), None)
    if venv:
        python = f'"$COVEY_MAIN/{venv}/bin/python"'
    extra = _pytest_extra(texts.get("pyproject.toml", ""))
    for lock, tool, setup, flag in (
        ("uv.lock", "uv", "uv sync --frozen", "--extra"),
        ("poetry.lock", "poetry", "poetry install", "--extras"),
    ):
        if read(lock) is not None:
            python, why = f"{tool} run python", lock
            yield Proposal("worktree.setup", f"{setup} {flag} {extra}" if extra else setup, lock)
            break
    signs = ("pytest.ini", "conftest.py", "tests/conftest.py", f"{venv or '.venv'}/bin/pytest")
    if any("pytest" in text for text in texts.values()) or any(read(s) is not None for s in signs):
        yield Proposal("gates.test", f"{python} -m pytest", why)
    elif read("manage.py") is not None:
        yield Proposal("gates.test", f"{python} manage.py test", "manage.py")
    elif read("tests/__init__.py") is not None:
        yield Proposal("gates.test", f"{python} -m unittest", "tests/")
    elif read("tests") is not None:
        yield Proposal("gates.test", f"{python} -m unittest discover -s tests", "tests/")


def _pytest_extra(pyproject: str) -> str | None:
    """Neither uv nor Poetry installs an extra unless it is named."""
    try:
        extras = tomllib.loads(pyproject)["project"]["optional-dependencies"]
        having = (
            name for name, needs in extras.items() if any(n.startswith("pytest") for n in needs)
        )
        return next(map(shlex.quote, having), None)
    except (ValueError, KeyError, AttributeError, TypeError):
        return None


def _others(read: Read) -> Iterator[Proposal]:
    for name, command in _BY_FILE.items():
        if read(name) is not None:
            yield Proposal("gates.test", command, name)


def _task_runners(read: Read) -> Iterator[Proposal]:
    for name, program in (("Makefile", "make"), ("justfile", "just"), ("Justfile", "just")):
        for target in ("test", "check"):
            if re.search(rf"(?m)^{target}\s*:(?!=)", read(name) or ""):
                yield Proposal("gates.test", f"{program} {target}", name)
