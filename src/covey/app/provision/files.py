"""Env files: copies of the main checkout's, and Covey's block in `.env.local`."""

import os
import stat
from pathlib import Path

from covey.app.context import Context
from covey.app.provision.site import DRAFT, Site, inner_paths, source_root, steps, warn
from covey.core.checkouts.blocks import block_lines, with_block
from covey.core.checkouts.provision import covers
from covey.core.verdict import digest

ENV_LOCAL = ".env.local"
_PRIVATE = 0o600
_ONLY_IN_ENV = "ports and on_create's values are in the environment only"


def fingerprint(data: bytes) -> str:
    """Of all but Covey's block."""
    return digest(with_block(os.fsdecode(data), []))


def env_sources(ctx: Context) -> dict[str, Path]:
    sources = {}
    for name in inner_paths(ctx, "worktree.env.copy", ctx.config.worktree.env.copy):
        root = source_root(ctx)
        if not (root / name).is_file():
            problem = "is not a file" if (root / name).exists() else "does not exist"
            warn(ctx, f"worktree.env.copy: {root / name} {problem}, and was left out")
        elif _led_outside_by_repository(ctx, root, name):
            warn(ctx, f"worktree.env.copy: {name} was left out: a tracked link leads it outside")
        else:
            sources[name] = root / name
    return sources


def copy_env_files(site: Site, *, fresh: bool) -> None:
    """A copy follows its source until somebody edits or deletes it."""
    for name, source in env_sources(site.ctx).items():
        data, copied = source.read_bytes(), site.record.copied
        if not fresh and copied.get(name) == fingerprint(data):
            continue
        if (target := site.target(name)) is None or target.is_dir():
            continue
        if not target.exists():
            wanted = fresh or name not in copied
        elif site.is_gate or not (name in copied or target.stat().st_size):
            wanted = True
        elif (now := fingerprint(target.read_bytes())) == fingerprint(data):
            # A copy made just before a crash, or a tracked file that needs none.
            wanted = _committed(site, name) != data
        else:
            wanted = now == copied.get(name) or _is_as_on_base(site, name)
        mode = _PRIVATE if name == ENV_LOCAL else stat.S_IMODE(source.stat().st_mode)
        if wanted:
            _write(site, name, data, mode, pristine=True)
        site.note(copied=copied | {name: fingerprint(data)})


def write_variables(site: Site, *, fresh: bool) -> None:
    """`fresh` writes it even if it is right: a crash may have come before it was hidden."""
    record, file = site.record, site.path / ENV_LOCAL
    before = file.read_bytes() if file.is_file() else b""
    has_block = bool(block_lines(os.fsdecode(before)))
    if not (record.lines or has_block) or site.target(ENV_LOCAL) is None:
        return
    after = os.fsencode(with_block(os.fsdecode(before), record.lines))
    if not fresh and after == before and stat.S_IMODE(file.stat().st_mode) == _PRIVATE:
        return
    if b"\0" in before or file.is_dir():
        warn(site.ctx, f"{ENV_LOCAL} is not UTF-8 text, so {_ONLY_IN_ENV}; save it as UTF-8")
        return
    committed = _committed(site, ENV_LOCAL)
    known = (fingerprint(committed or b""), record.copied.get(ENV_LOCAL))
    pristine = fingerprint(before) in known
    if committed is not None and not (pristine or has_block):
        warn(site.ctx, f"{file} is tracked and has uncommitted edits, so {_ONLY_IN_ENV}")
    else:
        _write(site, ENV_LOCAL, after, _PRIVATE, pristine=pristine)


def _write(site: Site, name: str, data: bytes, mode: int, *, pristine: bool) -> None:
    """Out of git's sight, or not at all. `pristine`: it holds none of a person's edits."""
    target, tracked = site.path / name, _committed(site, name) is not None
    if tracked and site.is_gate:  # A gate checks the files that would land.
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    site.exclude([name])
    if not (tracked or site.is_gate or _is_ignored(site, name)):
        warn(site.ctx, f"{name} was left out: a `!` rule in .gitignore would let it be committed")
        return
    if not tracked and pristine:
        site.claim([name])
    hidden = tracked and pristine
    if hidden and target.exists():
        site.ctx.work.hide(site.path, name)
    draft = target.with_name(DRAFT)
    draft.unlink(missing_ok=True)
    with open(draft, "xb", opener=lambda path, flags: os.open(path, flags, _PRIVATE)) as file:
        file.write(data)
    draft.chmod(mode)
    draft.replace(target)
    if hidden:
        site.ctx.work.hide(site.path, name)


def _is_ignored(site: Site, name: str) -> bool:
    """Only a negation in a .gitignore outranks info/exclude, so git is seldom asked."""
    target = site.path / name
    rules = ((site.path / step).with_name(".gitignore") for step in steps(name))
    if not any(file.is_file() and b"!" in file.read_bytes() for file in rules):
        return True
    existed = target.exists()
    if not existed:
        target.touch()
    try:
        return covers(site.ctx.work.edits(site.path).ignored, name)
    finally:
        if not existed:
            target.unlink()


def _committed(site: Site, name: str) -> bytes | None:
    return site.ctx.history.read(site.revision, name)


def _is_as_on_base(site: Site, name: str) -> bool:
    """Tracked, and changed neither by the branch nor in the worktree."""
    ctx, committed = site.ctx, _committed(site, name)
    if committed is None or committed != ctx.history.read(f"refs/heads/{ctx.base}", name):
        return False
    return (site.path / name).read_bytes() == committed


def _led_outside_by_repository(ctx: Context, root: Path, name: str) -> bool:
    """A person's own link to their secrets is followed; one that came with a clone is not."""
    if (root / name).resolve().is_relative_to(root):
        return False
    links = (step for step in steps(name) if (root / step).is_symlink())
    return any(ctx.history.read(f"refs/heads/{ctx.base}", link) is not None for link in links)
