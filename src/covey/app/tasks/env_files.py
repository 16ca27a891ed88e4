"""A task's env files, apart from the making of its worktree."""

from pathlib import Path

from covey.app.context import Context
from covey.app.provision import files
from covey.app.provision.ports import lease_ports
from covey.app.provision.site import Site
from covey.core.errors import CoveyError
from covey.core.task import Task


def edited_copies(ctx: Context, task: Task) -> set[str]:
    site = _site(ctx, task)
    copied = {files.ENV_LOCAL: files.fingerprint(b"")} | site.record.copied
    return {
        name
        for name, fingerprint in copied.items()
        if (site.path / name).is_file()
        and files.fingerprint((site.path / name).read_bytes()) != fingerprint
    }


def renew_ports(ctx: Context, task: Task) -> None:
    """For a restored worktree, whose old block may be another's by now."""
    if task.worktree is not None and not task.in_place:
        try:
            lease_ports(_site(ctx, task))
            files.write_variables(_site(ctx, task), fresh=False)
        except CoveyError as error:
            ctx.notify(f"{task.name}: its {files.ENV_LOCAL} still has its old ports: {error.cause}")


def _site(ctx: Context, task: Task) -> Site:
    return Site(ctx, task.id, Path(task.worktree or ""), f"refs/heads/{task.name}", lambda: None)
