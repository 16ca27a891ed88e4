"""The environment of a program that runs in one of Covey's checkouts."""

import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from covey.agents.catalog import MARKERS
from covey.app.context import Context
from covey.core.launch import inherited


def environment_in(ctx: Context, checkout: Path) -> dict[str, str]:
    """The caller's, with Python's and Node's imports led to `checkout`.

    A project that is installed editable imports from the main checkout wherever it is run, so its
    tests would pass on code that they never saw.
    """
    env = inherited(ctx.env, MARKERS) | {"COVEY_MAIN": str(ctx.place.home)}
    if ctx.place.main is not None and (roots := _import_roots(ctx, ctx.place.main)):
        ahead = [str(checkout / root) for root in roots]
        env["PYTHONPATH"] = os.pathsep.join(filter(None, [*ahead, env.get("PYTHONPATH")]))
    return _with_own_node_modules(ctx, checkout, env)


def _with_own_node_modules(ctx: Context, checkout: Path, env: dict[str, str]) -> dict[str, str]:
    """`npm run` and direnv put the main checkout's on these paths, and its links lead home."""
    main = ctx.place.main

    def own(entry: str) -> str:
        if main is None or "node_modules" not in entry or not os.path.isabs(entry):
            return entry
        folder = Path(entry).resolve()
        return str(checkout / folder.relative_to(main)) if folder.is_relative_to(main) else entry

    paths = (name for name in ("PATH", "NODE_PATH") if name in env)
    return env | {name: os.pathsep.join(map(own, env[name].split(os.pathsep))) for name in paths}


@cache
def _import_roots(ctx: Context, main: Path) -> list[Path]:
    """The folders of the main checkout from which Python would import."""
    named = [Path(each) for each in ctx.env.get("PYTHONPATH", "").split(os.pathsep)]
    for site in _site_folders(ctx, main):
        for file in site.glob("*.pth"):
            named += map(Path, os.fsdecode(file.read_bytes()).splitlines())
        # Import hooks, as setuptools and others write them, map each package to its path.
        for file in site.glob("*editable*.py"):
            text = os.fsdecode(file.read_bytes())
            for package, path in re.findall(r"'(\w+)'[:,] '(/[^']+)'", text):
                folder = Path(path.removesuffix("/__init__.py").removesuffix(".py"))
                named += [folder.parent] if folder.name == package else []
    paths = (path.resolve() for path in named if path.is_absolute())
    inside = (path.relative_to(main) for path in paths if path.is_relative_to(main))
    return list(dict.fromkeys(path for path in inside if ".covey" not in path.parts))


def _site_folders(ctx: Context, main: Path) -> Iterator[Path]:
    programs = [Path(each) for each in ctx.env.get("PATH", "").split(os.pathsep)]
    programs += [Path(command.split()[0]).parent for _, command in ctx.config.gate_commands]
    prefixes = {folder.parent for folder in programs if folder.is_absolute()}
    prefixes |= {
        each for p in programs if p.name == "shims" for each in p.parent.glob("versions/*")
    }
    prefixes |= {main / ".venv", main / "venv", Path(ctx.env.get("VIRTUAL_ENV") or main)}
    for prefix in sorted(prefixes):
        for version in prefix.glob("lib/python3*"):
            yield from (version / "site-packages", version / "dist-packages")
