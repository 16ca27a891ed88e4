"""The state folder of one repository, and how a repository finds its own."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

from covey.store.locks import Lock

_PARTS = ("locks", "bells", "jobs", "launches", "gates")


def new_id() -> str:
    return os.urandom(6).hex()


def xdg(env: Mapping[str, str], variable: str, default: str) -> Path:
    """Covey's folder under an XDG base folder. The standard has relative values ignored."""
    base = env.get(variable, "")
    home = Path(env.get("HOME") or Path.home())
    return (Path(base) if os.path.isabs(base) else home / default) / "covey"


class StateFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.id = path.name
        self.database = path / "covey.db"
        self.bells = path / "bells"
        self.jobs = path / "jobs"
        self.launches = path / "launches"
        self.scratch = path / "scratch"
        self.gates = path / "gates"

    @classmethod
    def of(cls, common_dir: Path, env: Mapping[str, str]) -> "StateFolder":
        """The id lies in the git folder, so it moves with the repository and is never cloned."""
        root = xdg(env, "XDG_STATE_HOME", ".local/state")
        found = _find(common_dir, root)
        if found is not None and _read(found / "repository") == str(common_dir):
            return cls(found)
        (common_dir / "covey").mkdir(exist_ok=True)
        with Lock(common_dir / "covey" / "id.lock").hold():
            path = _find(common_dir, root) or root / new_id()
            root.mkdir(0o700, parents=True, exist_ok=True)
            for folder in (path, *(path / part for part in _PARTS)):
                folder.mkdir(0o700, exist_ok=True)
            _write(common_dir / "covey" / "id", path.name)
            _write(path / "repository", str(common_dir))
        return cls(path)

    def lock(self, name: str) -> Lock:
        file = quote(name, safe="")
        if len(file) > 200:
            from covey.core.verdict import digest

            file = digest(name)
        return Lock(self.path / "locks" / f"{file}.lock")


def _find(common_dir: Path, root: Path) -> Path | None:
    """None for a new repository, and for a copy whose original still has the same id."""
    name = _read(common_dir / "covey" / "id")
    if not re.fullmatch("[0-9a-f]{12}", name):
        return None
    owner = _read(root / name / "repository")
    original = owner and _read(Path(owner, "covey", "id")) == name
    return None if original and not common_dir.samefile(owner) else root / name


def _read(path: Path) -> str:
    try:
        return os.fsdecode(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return ""


def _write(path: Path, text: str) -> None:
    draft = path.with_suffix(".new")
    draft.write_bytes(os.fsencode(text))
    draft.replace(path)
