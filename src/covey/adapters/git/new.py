"""Making a repository."""

from collections.abc import Mapping
from pathlib import Path

from covey.adapters.git.command import Git


def new_repository(path: Path, env: Mapping[str, str]) -> None:
    """With the folder's files as the first commit, and none of the user's hooks or keys."""
    git = Git(path, env)
    git("init", "-q", "--template=", "-b", "main")
    settings = {
        "user.name": "Covey demo",
        "user.email": "demo@localhost",
        "commit.gpgSign": "false",
        "core.hooksPath": str(path / ".git" / "hooks"),
    }
    for key, value in settings.items():
        git("config", key, value)
    git("add", "-A", "-f")
    git("commit", "-q", "-m", "Open the shop")
