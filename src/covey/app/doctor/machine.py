"""The programs that Covey stands on, the repository, and the disk."""

import os
import platform
import re
import shutil
import sqlite3
from collections.abc import Iterator, Mapping
from importlib.metadata import version

from rich.filesize import decimal

from covey.app.context import Context
from covey.app.doctor.findings import Finding, of_error
from covey.app.doctor.running import probe
from covey.app.tidy.gc import disk_size
from covey.core.errors import CoveyError
from covey.wire.doctor import Status

_FULL, _LOW, _MUCH = 100_000_000, 2_000_000_000, 10_000_000_000


def tools(env: Mapping[str, str]) -> Iterator[Finding]:
    yield Finding("covey", "ok", version("covey"))
    yield Finding("python", "ok", f"{platform.python_version()}, SQLite {sqlite3.sqlite_version}")
    yield _tool(env, "git", "--version", (2, 38), "fail", "")
    yield _tool(env, "tmux", "-V", (3, 2), "warn", "; `covey go` works without it")


def _tool(
    env: Mapping[str, str], name: str, flag: str, least: tuple[int, int], bad: Status, aside: str
) -> Finding:
    remedy = f"install {name} {least[0]}.{least[1]} or newer{aside}"
    if (path := shutil.which(name, path=env.get("PATH"))) is None:
        return Finding(name, bad, "it is not installed", remedy)
    ran = probe([os.path.abspath(path), flag], env)
    if ran.status != 0:
        return Finding(name, bad, f"{path} {ran.problem}", remedy)
    said = ran.output.strip().removeprefix(name).removeprefix(" version").strip()
    found = re.search(r"(\d+)\.(\d+)", said)
    if found and (int(found[1]), int(found[2])) < least:
        return Finding(name, bad, f"{said} is too old", remedy)
    return Finding(name, "ok", said)


def repository(ctx: Context, config_loads: bool) -> Iterator[Finding]:
    yield Finding("repository", "ok", f"{ctx.place.home}{'' if ctx.place.main else ' (bare)'}")
    try:
        ctx.history.check_identity()
    except CoveyError as error:
        yield of_error("identity", error)
    else:
        who = filter(None, map(ctx.history.setting, ("user.name", "user.email")))
        yield Finding("identity", "ok", ", ".join(who) or "from the environment")
    if config_loads:
        try:
            yield Finding("base", "ok", f"work lands on {ctx.base_name}, at {ctx.base_head()[:10]}")
        except CoveyError as error:
            yield of_error("base", error)


def disk(ctx: Context) -> Iterator[Finding]:
    places = {"state": ctx.folder.path, "worktrees": ctx.place.home}
    if ctx.folder.path.stat().st_dev == ctx.place.home.stat().st_dev:
        places = {"space": ctx.place.home}
    for name, path in places.items():
        free = shutil.disk_usage(path).free
        status: Status = "fail" if free < _FULL else "warn" if free < _LOW else "ok"
        remedy = "" if status == "ok" else "make room; `covey gc --now` frees what Covey holds"
        yield Finding(name, status, f"{decimal(free)} free at {path}", remedy)
    held = disk_size(ctx.folder.path) + disk_size(ctx.trash.parent)
    detail = f"{decimal(held)} in state, gate checkouts, spares and the trash"
    if held > _MUCH:
        yield Finding("held", "warn", detail, "`covey gc` shows it, and frees what it can")
    else:
        yield Finding("held", "ok", detail)
