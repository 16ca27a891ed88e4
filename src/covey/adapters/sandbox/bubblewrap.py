"""The sandbox on Linux: a root folder that holds nothing but the mounts."""

import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from covey.adapters.sandbox.view import View
from covey.core.config.sandbox import Sandbox as Policy
from covey.core.errors import UsageError
from covey.ports.sandbox import Mount

OFF = "or set sandbox.enabled = false, which leaves agents all your rights"
SYSTEM = ("/usr", "/bin", "/sbin", "/lib*", "/etc", "/opt", "/sys", "/nix/store", "/gnu/store")

# With a user namespace of its own, even root cannot read another process's environment in /proc.
_APART = ("--unshare-user", "--unshare-ipc", "--cap-drop", "ALL")
_DEAF = ("/bin/sh", "-c", 'trap "" INT QUIT; exec "$@"', "sh")
_ENTER = (sys.executable, "-I", "-S", str(Path(__file__).with_name("enter.py")))


def program(env: Mapping[str, str]) -> str:
    found = shutil.which("bwrap", path=env.get("PATH"))
    if found is None:
        raise UsageError(
            "the sandbox needs bubblewrap, which is not installed", f"install it, {OFF}"
        )
    if refusal := _refusal(found):
        raise UsageError(
            f"bubblewrap cannot make a sandbox on this machine: {refusal}",
            f"allow it user namespaces (docs/sandbox.md says how), {OFF}",
        )
    return found


def arguments(
    bwrap: str, view: View, policy: Policy, cwd: str, argv: Sequence[str], *, brief: bool
) -> list[str]:
    """Nothing outlives a `brief` command. Any other keeps its terminal, and may take its time."""
    options = [*_APART, *(["--unshare-net"] if policy.offline else [])]
    if brief or "process-control" not in policy.features:
        options.append("--unshare-pid")
    steps = [(mount.path, _mount(mount)) for mount in view.mounts]
    steps += [(link, ["--symlink", target, str(link)]) for link, target in view.links.items()]
    steps += [(Path("/proc"), ["--proc", "/proc"]), (Path("/dev"), ["--dev", "/dev"])]
    for _, words in sorted(steps, key=lambda step: len(step[0].parts)):
        options += words
    for folder in [*(m.path for m in view.mounts if m.access == "hide" and m.path.is_dir()), "/"]:
        options += ["--remount-ro", str(folder)]
    if brief:
        return [bwrap, *options, "--as-pid-1", "--chdir", cwd, "--", *argv]
    return [*_DEAF, bwrap, *options, "--chdir", cwd, "--", *_ENTER, *argv]


def _mount(mount: Mount) -> list[str]:
    path = str(mount.path)
    if mount.access in ("read", "write", "connect"):
        flag = "--bind" if mount.access == "write" else "--ro-bind"
        return [flag, str(mount.source or path), path]
    if mount.access == "scratch" or mount.path.is_dir():
        return ["--tmpfs", path]
    return ["--ro-bind", "/dev/null", path]


@cache
def _refusal(bwrap: str) -> str | None:
    trial = (*_APART, "--unshare-pid", "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev")
    done = subprocess.run([bwrap, *trial, "/bin/sh", "-c", ":"], capture_output=True, env={})
    said = done.stderr.decode(errors="replace").strip()
    return (said or f"status {done.returncode}") if done.returncode else None
