"""A checkout's own block of ports."""

from covey.app.provision.site import GATE, Site, warn
from covey.store.leases import Leases


def lease_ports(site: Site) -> None:
    ctx, ports = site.ctx, site.ctx.config.worktree.ports
    if not ports.vars:
        if site.record.ports:
            release_ports(site)
        return
    if 0 < ports.stride < ports.size:
        warn(ctx, f"worktree.ports.stride is less than the number of vars; using {ports.size}")

    def exists(holder: str) -> bool:
        return holder.startswith(GATE) or any(task.id == holder for task in ctx.store.tasks())

    first = Leases(ctx.folder).take(site.key, ports, exists)
    site.note(ports={name: str(port) for port, name in enumerate(ports.vars, first)})


def release_ports(site: Site) -> None:
    Leases(site.ctx.folder).release(site.key)
    site.note(ports={})
