"""Cuts the test process off from the network, so that no agent CLI can reach a real service."""

import ctypes
import fcntl
import os
import socket
import struct
import sys
from pathlib import Path

CLONE_NEWUSER = 0x10000000
CLONE_NEWNET = 0x40000000
SIOCGIFFLAGS = 0x8913
SIOCSIFFLAGS = 0x8914
IFF_UP = 0x1
IFREQ = struct.Struct("16sH22x")

# With a tunnel module loaded, the kernel puts its device, down and unrouted, in every namespace.
IDLE_TUNNELS = frozenset(
    {"erspan0", "gre0", "gretap0", "ip6_vti0", "ip6gre0", "ip6tnl0", "ip_vti0", "sit0", "tunl0"}
)


def is_offline() -> bool:
    """Whether loopback is the only network interface that this process has."""
    return {name for _, name in socket.if_nameindex()} - IDLE_TUNNELS == {"lo"}


def go_offline() -> bool:
    """Move this process and its future children to a network that has loopback alone.

    Call it before any thread starts. Returns False where the system cannot do it.
    """
    if sys.platform != "linux":
        return False
    if is_offline():
        return True
    if not (_unshare(CLONE_NEWNET) or _unshare_as_user()):
        return False
    _raise_loopback()
    return True


def _unshare(flags: int) -> bool:
    return ctypes.CDLL(None).unshare(flags) == 0


def _unshare_as_user() -> bool:
    # Some systems grant the namespace and then refuse to set it up. There is no way back out
    # of one, so a child tries first.
    child = os.fork()
    if child == 0:
        try:
            _enter_user_namespace()
            _raise_loopback()
            os._exit(0)
        finally:
            os._exit(1)
    if os.waitpid(child, 0)[1] != 0:
        return False
    _enter_user_namespace()
    return True


def _enter_user_namespace() -> None:
    uid, gid = os.geteuid(), os.getegid()
    if not _unshare(CLONE_NEWUSER | CLONE_NEWNET):
        raise OSError("cannot create a user namespace; has a thread started already?")
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"{uid} {uid} 1")
    Path("/proc/self/gid_map").write_text(f"{gid} {gid} 1")


def _raise_loopback() -> None:
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as handle:
        _, flags = IFREQ.unpack(fcntl.ioctl(handle, SIOCGIFFLAGS, IFREQ.pack(b"lo", 0)))
        fcntl.ioctl(handle, SIOCSIFFLAGS, IFREQ.pack(b"lo", flags | IFF_UP))
