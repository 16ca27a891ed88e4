"""The sandbox of this machine."""

from collections.abc import Mapping

from covey.adapters.git.command import Git
from covey.ports.repository import Place
from covey.store.folder import StateFolder


class LocalSandbox:
    def __init__(self, git: Git, place: Place, folder: StateFolder, env: Mapping[str, str]) -> None:
        self._git, self._place, self._folder, self._env = git, place, folder, env
