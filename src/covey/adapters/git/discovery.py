"""Finding the repository from any worktree or subfolder."""

from collections.abc import Mapping
from pathlib import Path

from covey.adapters.git.command import Git
from covey.core.errors import NoRepository, UsageError
from covey.ports.repository import Place


def discover(cwd: Path, env: Mapping[str, str]) -> tuple[Git, Place]:
    git = Git(cwd, env)
    # --show-toplevel fails outside a checkout, after the first two have been printed.
    paths = ("--path-format=absolute", "--git-common-dir", "--git-dir", "--show-toplevel")
    answer = git("rev-parse", *paths, ok=(0, 128))
    if len(answer.lines) < 2:
        if "not a git repository" in answer.errors:
            raise NoRepository(
                f"{cwd} is not in a git repository",
                "go to your project, or try `covey demo`, which needs none",
            )
        raise UsageError(f"git cannot open this repository: {answer.errors.strip()}")
    if answer.lines[0].startswith("--"):
        raise UsageError("this git is too old", "install git 2.38 or newer")
    common, own, *top = (Path(line) for line in answer.lines)
    git.cwd = common
    main = top[0] if top and own == common else _main_checkout(git, common)
    git.cwd = main or common
    return git, Place(common, main)


def _main_checkout(git: Git, common: Path) -> Path | None:
    if git("rev-parse", "--is-bare-repository").text == "true":
        return None
    if named := git("config", "core.worktree", ok=(0, 1)).text:
        return (common / named).resolve()
    if common.name == ".git":
        return common.parent
    raise UsageError(
        f"git does not record where the main checkout of {common} is",
        'run `git config core.worktree "$PWD"` there once',
    )
