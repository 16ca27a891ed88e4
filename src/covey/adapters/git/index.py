"""Private copies of a worktree's index, so that reading it takes none of its locks."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from covey.adapters.git.command import NO_HOOKS, Git, admin_dir, nul_joined
from covey.core.verdict import digest

SEE_ALL = (
    *NO_HOOKS,
    *("-c", "core.ignoreStat=false", "-c", "core.fsmonitor=false", "-c", "core.splitIndex=false"),
    *("-c", "core.untrackedCache=false", "-c", "core.safecrlf=false"),
)


def copy_index(path: Path, to: Path) -> None:
    """With its mtime, by which git knows which entries may have changed unseen."""
    index = admin_dir(path) / "index"
    if index.exists():
        with index.open("rb") as source, to.open("wb") as copy:
            shutil.copyfileobj(source, copy)
            copy.flush()
            # Of the file that was read: git may have put a newer one in its place meanwhile.
            os.utime(to, ns=(os.fstat(source.fileno()).st_mtime_ns,) * 2)


@contextmanager
def private_index(git: Git, path: Path) -> Iterator[tuple[dict[str, str], list[str]]]:
    """A copy in which no file is marked as not worth looking at; and its submodules."""
    with tempfile.TemporaryDirectory(prefix="covey-") as folder:
        env = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
        copy_index(path, Path(env["GIT_INDEX_FILE"]))
        listing = git("ls-files", "-v", "--stage", "-z", at=path, env=env).data
        # As bytes and by pattern, since nearly all of a large index is of no interest.
        unusual = re.findall(rb"\0(?!H 1[02])(\S) (\d+) [^\t]*\t([^\0]*)", b"\0" + listing)
        entries = [tuple(map(os.fsdecode, entry)) for entry in unusual]
        hidden = {
            "--no-assume-unchanged": [name for tag, _, name in entries if tag.islower()],
            "--no-skip-worktree": [
                name for tag, _, name in entries if tag in "Ss" and _may_be_edited(path, name)
            ],
        }
        for flag, names in hidden.items():
            if names:
                clear = (*SEE_ALL, "update-index", flag, "-z", "--stdin")
                git(*clear, at=path, env=env, stdin=nul_joined(names))
        yield env, [name for _, mode, name in entries if mode == "160000"]


def note(path: Path, why: str, name: str) -> None:
    """Remember what a file holds now, beside the worktree's index."""
    record = admin_dir(path) / f"covey-{why}" / digest(name)
    record.parent.mkdir(exist_ok=True)
    record.write_text(_content(path / name))


def is_as_noted(path: Path, why: str, name: str) -> bool:
    record = admin_dir(path) / f"covey-{why}" / digest(name)
    return record.exists() and record.read_text() == _content(path / name)


def _content(file: Path) -> str:
    return digest(os.fsdecode(file.read_bytes())) if file.is_file() else ""


def _may_be_edited(path: Path, name: str) -> bool:
    """Of a skip-worktree file: not if a sparse checkout left it out, or it is as Covey wrote it."""
    return os.path.lexists(path / name) and not is_as_noted(path, "hidden", name)
