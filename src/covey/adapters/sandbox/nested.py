"""Git enters a submodule's folder and obeys the config that it finds there."""

import os
from pathlib import Path

from covey.adapters.git.command import Git, admin_dir
from covey.adapters.git.worktrees import delete_tree


def disarm(git: Git, checkout: Path, commit: str) -> None:
    """Nothing may be running in the checkout."""
    listings = (git("ls-tree", "-r", "-z", commit), git("ls-files", "-sz", at=checkout))
    _disarm(git, checkout, [entry for each in listings for entry in each.fields])


def _disarm(git: Git, checkout: Path, entries: list[str]) -> None:
    for name in {entry.partition("\t")[2] for entry in entries if entry.startswith("160000")}:
        folder = checkout.resolve() / name
        link = folder / ".git"
        if not os.path.lexists(link):
            continue
        if folder.resolve() != folder:
            next(each for each in [*folder.parents[::-1], folder] if each.is_symlink()).unlink()
        elif link.is_dir() and not link.is_symlink():
            delete_tree(link)
        elif link.is_file() and _is_a_submodule(folder, checkout):
            _disarm(git, folder, git("ls-files", "-sz", at=folder).fields)
        else:
            link.unlink()


def _is_a_submodule(folder: Path, checkout: Path) -> bool:
    admin = admin_dir(folder)
    return admin.is_relative_to(admin_dir(checkout) / "modules") and (admin / "HEAD").is_file()
