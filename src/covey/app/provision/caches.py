"""Folders such as node_modules, cloned from the main checkout so that a new one starts warm."""

import glob
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from covey.app.context import Context
from covey.app.provision.site import DRAFT, Site, inner_paths, source_root, warn
from covey.app.shell import tail
from covey.core.job import Job

MOST_COPIED_BYTES = 512 << 20
"""Where files cannot share their blocks, a larger cache costs more than it saves."""


def stamps(ctx: Context) -> list[str]:
    """They change when an install changes what a cache holds."""
    return [f"{name} {source.stat().st_mtime_ns}" for name, source in _sources(ctx).items()]


def clone_caches(site: Site) -> None:
    """A cache only saves time, so one that cannot be had is left out with a warning."""
    for name, source in _sources(site.ctx).items():
        target = site.target(name)
        if target is None or target.exists():
            continue
        site.exclude([f"{name}/"])
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f"{DRAFT}-cache")
        try:
            if problem := _clone(site, source, draft):
                warn(site.ctx, f"worktree.cache: {name} was left out: {problem}")
            else:
                site.claim([f"{name}/"])
                draft.rename(target)
        finally:
            _delete(site.ctx, draft)


def _sources(ctx: Context) -> dict[str, Path]:
    found = {}
    for pattern in inner_paths(ctx, "worktree.cache", ctx.config.worktree.cache):
        root = source_root(ctx)
        for name in sorted(glob.glob(pattern, root_dir=root)):
            source = root / name
            if not source.is_dir() or source.resolve() != source:
                problem = "it is not a plain folder"
            elif (source / "pyvenv.cfg").exists():
                problem = "a virtualenv is tied to its path; have worktree.setup make it"
            elif ctx.folder.path.is_relative_to(source) or name in (".covey", ".covey/worktrees"):
                problem = "it holds other checkouts"
            else:
                found[name] = source
                continue
            warn(ctx, f"worktree.cache: {name} was left out: {problem}")
    return found


def _clone(site: Site, source: Path, draft: Path) -> str | None:
    """Why not, if it did not."""
    size, sample = _measure(source)
    affordable = size <= min(MOST_COPIED_BYTES, shutil.disk_usage(site.path).free // 4)
    # One file first, as cp would go on to fail for each of the others.
    if not affordable and sample and _cp(site, sample, draft, sharing="always"):
        return "it is too large to copy, and this file system cannot clone files"
    if problem := _cp(site, source, draft, sharing="auto"):
        return problem
    _lead_home(site, source, draft)
    return None


def _measure(folder: Path) -> tuple[int, Path | None]:
    """Its size, counted no further than matters, and one of its files."""
    size, sample = 0, None
    for entry in _entries(folder):
        if entry.is_file(follow_symlinks=False) and (length := entry.stat().st_size):
            size, sample = size + length, entry.path
            if size > MOST_COPIED_BYTES:
                break
    return size, Path(sample) if sample else None


def _cp(site: Site, source: Path, draft: Path, *, sharing: str) -> str | None:
    ctx, job = site.ctx, f"cache-{site.key}"
    if ctx.runner.running(job):
        ctx.runner.end([job])
    _delete(ctx, draft)
    cp = ("/bin/cp", "-c") if sys.platform == "darwin" else ("cp", f"--reflink={sharing}")
    ctx.runner.start(
        Job(
            id=job,
            argv=(*cp, "-RPp", str(source), str(draft)),
            cwd=str(site.path),
            env=dict(ctx.env),
            timeout=float(ctx.config.worktree.setup_timeout),
        )
    )
    try:
        ending = ctx.runner.wait(job, site.meanwhile)
        return None if ending.ok else tail(ctx.runner.output(job), 1) or f"cp {ending}"
    finally:
        ctx.runner.forget(job)


def _lead_home(site: Site, source: Path, draft: Path) -> None:
    """Whatever in the clone leads into a checkout is made to lead into this one."""
    root = source_root(site.ctx)
    checkouts = [root, *(each.path for each in site.ctx.worktrees.all())]
    for entry in _entries(draft):
        if entry.is_symlink():
            link = Path(entry.path)
            aim = _aim(source / link.relative_to(draft), os.readlink(link), root, site, checkouts)
            if aim != os.readlink(link):
                link.unlink()
                link.symlink_to(aim)
        elif os.path.dirname(entry.path).endswith("/.bin") and entry.is_file():
            # pnpm writes scripts, with absolute search paths, where npm makes links.
            script, old = Path(entry.path), os.fsencode(f"{root}/")
            if (text := script.read_bytes()).startswith(b"#!") and old in text:
                script.write_bytes(text.replace(old, os.fsencode(f"{site.path}/")))


def _aim(original: Path, text: str, root: Path, site: Site, checkouts: Sequence[Path]) -> str:
    folder = original.parent.relative_to(root)
    if os.path.normpath(folder / text).split("/")[0] not in ("", ".."):
        return text
    end = Path(os.path.realpath(original.parent / text))
    # The innermost, as child worktrees lie in the main checkout.
    if home := next((each for each in (end, *end.parents) if each in checkouts), None):
        return os.path.relpath(site.path / end.relative_to(home), site.path / folder)
    return text if os.path.isabs(text) else str(end)


def _entries(folder: Path | str) -> Iterator[os.DirEntry[str]]:
    """All but the folders. What cannot be read is for cp to report."""
    try:
        entries = list(os.scandir(folder))
    except OSError:
        return
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            yield from _entries(entry.path)
        else:
            yield entry


def _delete(ctx: Context, draft: Path) -> None:
    if draft.is_dir() and not draft.is_symlink():
        ctx.worktrees.discard(draft)
    else:
        draft.unlink(missing_ok=True)
