"""From the user's settings to a command that runs in this machine's sandbox."""

import glob
import os
import re
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from covey.adapters.git.command import Git
from covey.adapters.sandbox import bubblewrap, seatbelt
from covey.adapters.sandbox.tools import own_install, tools
from covey.adapters.sandbox.view import View, granted
from covey.core.config.sandbox import Sandbox as Policy
from covey.core.errors import UsageError
from covey.core.job import Command
from covey.ports.repository import Place
from covey.ports.sandbox import Mount
from covey.store.folder import StateFolder, xdg

MACOS = sys.platform == "darwin"
_GIT_PATHS = r"(core\.(hookspath|excludesfile|attributesfile)|commit\.template|include.*\.path)\n"


class Jail:
    def __init__(self, git: Git, place: Place, folder: StateFolder, env: Mapping[str, str]) -> None:
        self._git, self._place, self._folder, self.env = git, place, folder, env
        self._home = Path(env.get("HOME") or Path.home())

    def check(self, policy: Policy) -> None:
        if policy.network is not None and policy.network.allow_domains:
            raise UsageError(
                "the sandbox cannot limit the network to some domains",
                "remove network.allow_domains; network.block = true shuts it altogether",
            )
        list(self._grants(policy))
        if not MACOS:
            bubblewrap.program(self.env)
        elif not os.path.exists(seatbelt.PROGRAM):
            raise UsageError(f"the sandbox needs {seatbelt.PROGRAM}", f"add it, {bubblewrap.OFF}")

    def confine(
        self,
        command: Command,
        policy: Policy,
        mounts: Sequence[Mount],
        programs: Sequence[str] = (),
        *,
        brief: bool = False,
    ) -> Command:
        self.check(policy)
        env = dict(command.env)
        if "ssh" not in policy.features:
            env.pop("SSH_AUTH_SOCK", None)
        if MACOS:
            env["TMPDIR"] = tempfile.mkdtemp(prefix="covey-")
            mounts = [*mounts, Mount(Path(env["TMPDIR"]), "write")]
        view = self._view(policy, mounts, programs, env)
        if MACOS:
            argv = [seatbelt.PROGRAM, "-p", seatbelt.profile(view.mounts, policy), *command.argv]
        else:
            bwrap = bubblewrap.program(self.env)
            argv = bubblewrap.arguments(bwrap, view, policy, command.cwd, command.argv, brief=brief)
        return replace(command, argv=tuple(argv), env=env)

    def _view(
        self, policy: Policy, own: Sequence[Mount], programs: Sequence[str], env: Mapping[str, str]
    ) -> View:
        view = View()
        system = [Path(each) for name in _SYSTEM for each in glob.glob(name)]
        view.show([*system, Path("/etc/resolv.conf")])
        temporary = ("/tmp", "/var/tmp", env.get("TMPDIR", ""), env.get("XDG_RUNTIME_DIR", ""))
        for folder in [self._home, *(Path(each) for each in temporary if os.path.isabs(each))]:
            if folder != folder.parent:
                view.add(Mount(folder, "scratch"))
        grants = list(self._grants(policy))
        for mount in grants:
            view.add(mount)
        for path in self._secrets:
            if path.name.startswith(("tmux-", "covey")) and view.access(path) == "read":
                path.mkdir(0o700, exist_ok=True)  # What comes later could not be covered.
            if os.path.exists(path):
                view.add(Mount(path, "hide"))
        for mount in [*own, *self._features(policy, env)]:
            view.add(mount)

        def skip(path: Path) -> bool:
            """A link where an agent can write may lead anywhere."""
            shared = any(path.is_relative_to(each) for each in system) and path.is_dir()
            return shared or "write" in (view.access(path), view.access(path.parent.resolve()))

        view.show([*own_install(), *self._git_files, *tools(env, self._home, programs, skip)])
        return view

    def _grants(self, policy: Policy) -> Iterator[Mount]:
        return granted(policy, self._home, self._secrets, self._fixed)

    def _features(self, policy: Policy, env: Mapping[str, str]) -> Iterator[Mount]:
        ssh, files, sockets = self._home / ".ssh", list[Path](), list[Path]()
        if "ssh-keys" in policy.features:
            files.append(ssh)
        if "ssh" in policy.features:
            files += [ssh / "config", ssh / "known_hosts", *ssh.glob("*.pub")]
            sockets.append(Path(env.get("SSH_AUTH_SOCK", "")))
        if "clipboard" in policy.features and not MACOS:
            files.append(Path(env.get("XAUTHORITY") or self._home / ".Xauthority"))
            sockets.append(Path(env.get("XDG_RUNTIME_DIR", ""), env.get("WAYLAND_DISPLAY", "")))
            if display := re.match(r":(\d+)", env.get("DISPLAY", "")):
                sockets.append(Path(f"/tmp/.X11-unix/X{display[1]}"))
        yield from (Mount(each, "read") for each in files if each.is_absolute() and each.exists())
        yield from (Mount(s, "connect") for s in sockets if s.is_absolute() and s.is_socket())

    @cached_property
    def _secrets(self) -> dict[Path, str]:
        tmux = Path(self.env.get("TMUX_TMPDIR") or "/tmp", f"tmux-{os.getuid()}")
        return _real(
            {
                self._folder.path.parent: "Covey's store",
                Path(self.env.get("XDG_RUNTIME_DIR", ""), "covey"): "Covey's sockets",
                self._home / ".ssh": "~/.ssh",
                tmux: "the tmux socket",
                Path(self.env.get("TMUX", "").rsplit(",", 2)[0]): "the tmux socket",
            }
        )

    @cached_property
    def _fixed(self) -> dict[Path, str]:
        links = self._place.common_dir.glob("worktrees/*/gitdir")
        checkouts = ((f.parent / os.fsdecode(f.read_bytes()).strip()).parent for f in links)
        return _real(
            {
                self._place.home: "the main checkout",
                self._place.common_dir: "the repository",
                **dict.fromkeys(checkouts, "a worktree"),
                **dict.fromkeys(self._git_files, "git's config"),
                xdg(self.env, "XDG_CONFIG_HOME", ".config"): "Covey's config",
                Path(__file__).parents[2]: "Covey's own install",
            }
        )

    @cached_property
    def _git_files(self) -> list[Path]:
        """The user's git config and the files that it names; not git's stored credentials."""
        usual = xdg(self.env, "XDG_CONFIG_HOME", ".config").with_name("git")
        files = [
            self._home / ".gitconfig",
            *(usual / n for n in ("config", "ignore", "attributes")),
        ]
        fields = self._git("config", "--list", "--show-origin", "-z").fields
        for origin, setting in zip(fields[::2], fields[1::2], strict=True):
            files.append(source := Path(origin.removeprefix("file:")))
            if key := re.match(_GIT_PATHS, setting):
                value = re.sub("^~(?=/)", lambda _: str(self._home), setting[key.end() :])
                files.append(source.parent / value if key[0].startswith("include") else Path(value))
        return [file for file in dict.fromkeys(files) if file.is_absolute()]


_SYSTEM = seatbelt.SYSTEM if MACOS else bubblewrap.SYSTEM


def _real(places: Mapping[Path, str]) -> dict[Path, str]:
    return {Path(os.path.realpath(p)): what for p, what in places.items() if p.is_absolute()}
