"""Reading git's config, hooks, attributes and worktree links."""

import os
import stat
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from covey.adapters.git.command import Git, admin_dir
from covey.core.safety.tamper import Kind, Wire, kind_of_setting, without_passwords
from covey.ports.repository import Place

_HOOK_NAMES = (
    *("pre-", "post-", "prepare-commit-msg", "commit-msg", "applypatch-msg", "p4-"),
    *("reference-transaction", "sendemail-validate", "fsmonitor-watchman", "push-to-checkout"),
    *("update", "proc-receive"),
)
_SOURCED = ("h", "husky.sh")
_OTHER_CONFIGS = (
    *("worktrees/*/config.worktree", "modules/*/config", "modules/*/*/config"),
    *("worktrees/*/modules/*/config", "worktrees/*/modules/*/*/config"),
)
_MOST_BYTES = 16 << 20

_Settings = dict[tuple[Path, str], list[str]]


class _Owner(NamedTuple):
    """Of a config file that comes and goes."""

    folder: Path
    is_submodule: bool


class GitWiring:
    def __init__(self, git: Git, place: Place, home: str | None) -> None:
        self._git, self._place, self._home = git, place, home or "~"

    def read(
        self, worktrees: Collection[str], in_use: Collection[str], pushed: str | None
    ) -> list[Wire]:
        common = self._place.common_dir
        shared = self._settings(None)
        wires = list(self._wires(shared, None, pushed))
        known = {(key, tuple(values)) for (_, key), values in shared.items()}
        folders = _hook_folders(shared)
        for pattern in _OTHER_CONFIGS:
            for file in common.glob(pattern):
                # A new worktree gets a copy of the main checkout's settings.
                own = {
                    k: v for k, v in self._settings(file).items() if (k[1], tuple(v)) not in known
                }
                owner = _Owner(file.parent, file.name == "config")
                wires += self._wires(own, owner, pushed)
                folders |= set() if owner.is_submodule else _hook_folders(own)
        for name in ("info/attributes", "commondir"):
            wires += self._files([common / name], "fixed" if name == "commondir" else "installed")
        wires += self._files(_hooks_in(common / "hooks"), "installed")
        for folder in map(self._expanded, folders):
            wires += self._hooks(folder, in_use)
        return wires + [wire for path in worktrees if (wire := self._stray_link(Path(path)))]

    def _settings(self, file: Path | None) -> _Settings:
        """With every file that it includes, whatever the condition."""
        settings: _Settings = {}
        files = [file]
        for each in files:
            source = ("--file", each) if each else ()
            listing = ("config", *source, "--list", "-z", "--show-origin", "--no-includes")
            fields = self._git(*listing, ok=(0, 128) if each else (0,)).fields
            for origin, entry in zip(fields[::2], fields[1::2], strict=False):
                if not origin.startswith("file:"):
                    continue
                path = self._git.cwd / origin.removeprefix("file:")
                key, _, value = entry.partition("\n")
                settings.setdefault((path, key), []).append(value)
                if key.startswith(("include.", "includeif.")) and key.endswith(".path"):
                    included = Path(os.path.realpath(path.parent / self._expanded(value)))
                    if included not in files and os.path.isfile(included):
                        files.append(included)
        return settings

    def _wires(
        self, settings: _Settings, owner: _Owner | None, pushed: str | None
    ) -> Iterator[Wire]:
        routes = not (owner and owner.is_submodule)
        for (file, key), values in settings.items():
            kinds = (kind_of_setting(key, value, routes=routes) for value in values)
            decides_push = routes and pushed and key == f"branch.{pushed}.remote"
            if kind := "fixed" if decides_push else next(filter(None, kinds), None):
                yield Wire(
                    f"{without_passwords(key)} in {self._shown(file)}",
                    os.fsencode("\n".join(values)),
                    kind,
                    checkout=str(owner.folder) if owner else None,
                    key=key,
                )

    def _hooks(self, folder: Path, in_use: Collection[str]) -> Iterator[Wire]:
        """A relative `core.hooksPath` names another folder in each checkout."""
        main = self._place.main or self._place.common_dir
        # Husky's own hooks call those of the same name one folder up.
        for each in [folder, folder.parent] if folder.name == "_" else [folder]:
            for root in [main] if each.is_absolute() else [main, *map(Path, in_use)]:
                for file in _hooks_in(Path(os.path.normpath(root / each))):
                    inside = file.is_relative_to(root) and not file.is_relative_to(
                        self._place.common_dir
                    )
                    for wire in self._files([file], "installed"):
                        path = str(file.relative_to(root)) if inside else None
                        yield wire._replace(checkout=str(root) if inside else None, tracked_as=path)

    def _files(self, files: Iterable[Path], kind: Kind) -> Iterator[Wire]:
        for file in files:
            try:
                mode = file.stat().st_mode
                if stat.S_ISREG(mode):
                    with file.open("rb") as opened:
                        content = opened.read(_MOST_BYTES)
                    yield Wire(self._shown(file), content, kind, executable=bool(mode & 0o111))
            except OSError:  # What cannot be read cannot be run.
                continue

    def _stray_link(self, worktree: Path) -> Wire | None:
        link, common = worktree / ".git", self._place.common_dir.resolve()
        try:
            admin = admin_dir(worktree)
            if admin.parent == common / "worktrees":
                home, back = (_named_in(admin / name) for name in ("commondir", "gitdir"))
                if home == common and (back == link.resolve() or not back.exists()):
                    return None
                admin = back if home == common else home
            elif not admin.exists():
                return None
        except OSError:  # Git refuses to work there.
            return None
        return Wire(f"the link {self._shown(link)}", os.fsencode(admin), checkout=str(link))

    def _expanded(self, path: str) -> Path:
        return Path(self._home + path[1:] if path.startswith("~/") else os.path.expanduser(path))

    def _shown(self, path: Path) -> str:
        home = self._place.home
        return str(path.relative_to(home) if path.is_relative_to(home) else path)


def _hook_folders(settings: _Settings) -> set[str]:
    return {values[-1] for (_, key), values in settings.items() if key == "core.hookspath"}


def _hooks_in(folder: Path) -> list[Path]:
    def is_hook(file: Path) -> bool:
        named = file.name.startswith(_HOOK_NAMES) and file.suffix in ("", ".legacy", ".d")
        return named or file.name in _SOURCED

    hooks = [file for file in folder.glob("*") if is_hook(file)]
    return [*hooks, *(part for hook in hooks if hook.suffix == ".d" for part in hook.glob("*"))]


def _named_in(file: Path) -> Path:
    return (file.parent / os.fsdecode(file.read_bytes()).rstrip("\n")).resolve()
