"""Making commits of Covey's own, and comparing trees."""

from collections.abc import Mapping, Sequence

from covey.adapters.git.command import Git
from covey.core.radar.findings import Change

_IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "Covey"), ("EMAIL", "covey@localhost"))
}


def make_commit(
    git: Git, tree: str, message: str, parents: Sequence[str], env: Mapping[str, str] = {}
) -> str:
    links = (word for parent in dict.fromkeys(parents) for word in ("-p", parent))
    return git("commit-tree", tree, *links, "-m", message, env={**_IDENTITY, **env}).text


def tree_changes(git: Git, old: str, new: str, env: Mapping[str, str] = {}) -> dict[str, Change]:
    options = ("-r", "-z", "--no-renames", "--ignore-submodules=none")
    fields = git("diff-tree", *options, old, new, env=env).fields
    found = {}
    for about, name in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old_blob, new_blob, status = about[1:].split()
        found[name] = Change(
            old="" if status == "A" else f"{old_mode} {old_blob}",
            new="" if status == "D" else f"{new_mode} {new_blob}",
        )
    return found


def regular_files(git: Git, old: str, new: str) -> list[tuple[str, str, str]]:
    """(mode, blob, path) of each regular file that is new or different in `new`."""
    changes = tree_changes(git, old, new).items()
    return [(c.new[:6], c.new[7:], name) for name, c in changes if c.new.startswith("100")]
