"""The sandbox on macOS: a Seatbelt profile, in which the last rule that matches counts.

Seatbelt cannot show one folder in the place of another, but it can grant a single ref. So here git
works on the real repository, and there is no private git folder.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from covey.core.config.sandbox import Sandbox as Policy
from covey.ports.sandbox import Mount

PROGRAM = "/usr/bin/sandbox-exec"
SYSTEM = (
    *("/usr", "/bin", "/sbin", "/etc", "/opt", "/System/Library", "/System/Cryptexes", "/Library"),
    *("/System/Volumes/Preboot/Cryptexes", "/Applications/Xcode*.app", "/nix/store"),
    *("/var/db/timezone", "/var/db/dyld", "/var/select"),
)

_SERVICES = (
    *("system.opendirectoryd.libinfo", "system.opendirectoryd.membership", "system.logger", "logd"),
    *("system.notification_center", "bsd.dirhelper", "FSEvents", "trustd", "trustd.agent"),
    *("SystemConfiguration.configd", "SystemConfiguration.DNSConfiguration", "SecurityServer"),
)
_ALWAYS = (
    "(version 1)",
    "(deny default)",
    "(allow process-exec process-fork pseudo-tty ipc-posix-sem ipc-posix-shm system-socket)",
    "(allow signal process-info* (target same-sandbox))",
    "(allow sysctl-read file-read-metadata)",
    # It holds the environment of any process of the user's.
    '(deny sysctl-read (sysctl-name-prefix "kern.procargs"))',
    '(allow file-read* (literal "/"))',
    "(allow file-read* file-write-data file-ioctl"
    ' (regex #"^/dev/(null|zero|u?random|tty|ptmx|dtracehelper|fd/[0-9]+)$"))',
    # Its own terminal, which is open already; and only those others that it makes.
    '(allow file-ioctl (regex #"^/dev/ttys[0-9]+$"))',
    "(allow file-read* file-write*"
    ' (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))',
)
_ONLINE = (
    '(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))',
    '(allow network-bind network-inbound (local ip "*:*"))',
)


def profile(mounts: Sequence[Mount], policy: Policy) -> str:
    services = [*_SERVICES, *(["pasteboard.1"] if "clipboard" in policy.features else [])]
    names = " ".join(f'(global-name "com.apple.{name}")' for name in services)
    rules = [*_ALWAYS, f"(allow mach-lookup {names})", *(() if policy.offline else _ONLINE)]
    if "process-control" in policy.features:
        rules.append("(allow signal process-info-listpids process-info-pidinfo)")
    for mount in sorted(mounts, key=lambda mount: len(mount.path.parts)):
        rules += _rules(mount)
    return "\n".join(rules) + "\n"


def repository(common: Path, admin: Path, branch: str) -> list[Mount]:
    """What lets git commit on one branch, in one worktree."""
    fixed = ("commondir", "gitdir", "config.worktree", "covey", "modules")
    return [
        Mount(admin, "write"),
        *(Mount(admin / name, "read") for name in fixed),
        Mount(common / "objects", "objects"),
        Mount(common / "refs" / "heads" / branch, "ref"),
        Mount(common / "logs" / "refs" / "heads" / branch, "ref"),
        # Deleting any ref, even CHERRY_PICK_HEAD, takes this lock.
        Mount(common / "packed-refs.lock", "write"),
    ]


def _rules(mount: Mount) -> Iterator[str]:
    below = f"(subpath {_text(mount.path)})"
    match mount.access:
        case "write":
            yield f"(allow file-read* file-write* network-outbound network-bind {below})"
        case "connect":
            yield f"(allow file-read* network-outbound {below})"
        case "read":
            yield f"(allow file-read* {below})"
            yield f"(deny file-write* network-outbound network-bind {below})"
        case "hide" | "scratch":
            yield f"(deny file-read-data file-write* network-outbound network-bind {below})"
        case "ref":
            lock = _text(f"{mount.path}.lock")
            yield f"(allow file-write* (literal {_text(mount.path)}) (literal {lock}))"
            folders = (each for each in mount.path.parents if "heads" in each.parent.parts)
            yield from (f"(allow file-write-create (literal {_text(each)}))" for each in folders)
        case "objects":
            start = "^" + re.sub(r"[\\.^$*+?()\[\]{}|]", r"\\\g<0>", str(mount.path))
            start += "/([0-9a-f][0-9a-f]|pack)"
            yield f"(allow file-write-create (regex {_text(start + '(/[^/]+)?$')}))"
            yield f"(allow file-write* (regex {_text(start + '/tmp_[^/]+$')}))"


def _text(value: str | Path) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", str(value)) + '"'
