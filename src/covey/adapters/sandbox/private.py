"""A worktree's private git folder: a repository of its own that borrows the real one's objects.

In the sandbox it takes the real one's place, with this one worktree in it, so that `includeIf` and
the trust that an agent has in the repository hold as they are. An agent can write anything into it:
once it is made, nothing outside the sandbox runs git on it or writes in it.
"""

import hashlib
import os
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from covey.adapters.git.command import Git

MIRROR = "covey-mirror"
"""The real refs as they were last copied in."""
_NOT_COPIED = {"locked", "covey", "refs", "reftable", "index.lock"}
_CONFIG = """\
[include]
path = config.real
path = config.sandbox
[core]
repositoryformatversion = 1
[gc]
auto = 0
[maintenance]
auto = false
[extensions]
"""


def make(
    git: Git, private: Path, admin: Path, real: Path, branch: str, refs: Mapping[str, str]
) -> None:
    """`real` is where the real git folder shows in the sandbox."""

    def left_out(folder: str, names: list[str]) -> set[str]:
        return _NOT_COPIED if Path(folder) == admin else set()

    own = f"worktrees/{admin.name}"
    shutil.copytree(admin, private / own, symlinks=True, ignore=left_out)
    for name in ("refs", "objects/info", "info"):
        (private / name).mkdir(parents=True)
    for name in ("hooks", "shallow", "info/exclude", "info/attributes", f"{own}/covey"):
        (private / name).symlink_to(real / name)
    (private / "config.real").symlink_to(real / "config")
    (private / "config.sandbox").symlink_to(real / own / "covey" / "sandbox.config")
    split = git("config", "--bool", "extensions.worktreeConfig", ok=(0, 1)).text or "false"
    hashes = "sha256" if len(refs[f"refs/heads/{branch}"]) == 64 else "sha1"
    listing = "".join(f"{commit} {ref}\n" for ref, commit in refs.items())
    on_branch = git("--git-dir", admin, "symbolic-ref", "-q", "HEAD", ok=(0, 1)).text
    head = f"ref: {on_branch}" if on_branch else git("--git-dir", admin, "rev-parse", "HEAD").text
    files = {
        "HEAD": "ref: refs/heads/covey-sandbox\n",
        f"{own}/HEAD": f"{head}\n",
        f"{own}/commondir": "../..\n",
        "config": f"{_CONFIG}objectFormat = {hashes}\nworktreeConfig = {split}\n",
        "objects/info/alternates": f"{real}/objects\n",
        "packed-refs": listing,
        MIRROR: listing,
    }
    for name, text in files.items():
        (private / name).write_bytes(os.fsencode(text))


def shared_refs(git: Git, *options: str) -> dict[str, str]:
    """The refs that a worker gets to see."""
    wanted = ("refs/heads", "refs/tags", "refs/remotes", "refs/notes", "refs/replace")
    lines = git(*options, "for-each-ref", "--format=%(refname) %(objectname)", *wanted).lines
    return dict(line.split(" ") for line in lines)


def stamp(private: Path, branch: str) -> str:
    """Changes when the branch does, and costs no process."""
    marks = []
    for name in (f"refs/heads/{branch}", f"logs/refs/heads/{branch}", "packed-refs"):
        with suppress(OSError):
            found = (private / name).lstat()
            marks.append(f"{found.st_ino} {found.st_ctime_ns} {found.st_size}")
    return ",".join(marks)


def copy_large_files(private: Path, common: Path) -> None:
    """Git LFS keeps them beside the objects, each named by its hash."""
    for file in private.glob("lfs/objects/??/??/*"):
        target = common / file.relative_to(private)
        if re.fullmatch("[0-9a-f]{64}", file.name) and file.is_file() and not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            draft = shutil.copyfile(file, private.with_name("large-file"))
            with open(draft, "rb") as copy:
                genuine = hashlib.file_digest(copy, "sha256").hexdigest() == file.name
            if genuine:
                Path(shutil.move(draft, target.with_suffix(".new"))).replace(target)
