"""Where settings come from. Never from a task's worktree, which an agent can write."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from covey.agents.catalog import builtin
from covey.core.config.reading import MAX_CONFIG_BYTES, Layer, combine, parse
from covey.core.config.schema import Config
from covey.ports.repository import History, Place
from covey.store.folder import xdg

REPOSITORY_CONFIG = ".covey/config.toml"


class Settings(NamedTuple):
    config: Config
    user: Layer
    repository: Layer


def user_config_path(env: Mapping[str, str]) -> Path:
    return xdg(env, "XDG_CONFIG_HOME", ".config") / "config.toml"


def load_settings(
    env: Mapping[str, str], place: Place, history: History, usual_base: Callable[[], str | None]
) -> Settings:
    user = _read(user_config_path(env))
    if place.main is not None:
        repository = _read(place.main / REPOSITORY_CONFIG)
    else:
        base = user.values.get("base_branch") or usual_base()
        data = history.read(f"refs/heads/{base}", REPOSITORY_CONFIG)
        repository = parse(f"{base}:{REPOSITORY_CONFIG}", data or b"")
    return Settings(combine([builtin(), user, repository]), user, repository)


def config_stamp(env: Mapping[str, str], place: Place) -> list[int]:
    """Changes when either file does."""
    files = (user_config_path(env), place.home / REPOSITORY_CONFIG)
    return [file.stat().st_ctime_ns if file.exists() else 0 for file in files]


def _read(path: Path) -> Layer:
    if not path.is_file():
        return Layer(str(path), {})
    with path.open("rb") as file:
        return parse(str(path), file.read(MAX_CONFIG_BYTES + 1))
