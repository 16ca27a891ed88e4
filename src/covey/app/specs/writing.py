"""Writing a spec file for a person's own agent."""

from pathlib import PurePosixPath

from covey.app.context import Context
from covey.app.setup.trust import require_trust
from covey.app.specs.survey import locate
from covey.core.errors import CoveyError, UsageError
from covey.core.text import one_line
from covey.specs.document import Document
from covey.specs.model import Unreadable
from covey.store.folder import new_id


def allows_writes(ctx: Context) -> bool:
    """It is the repository's consent, so the user's own config does not count."""
    return bool(ctx.settings.repository.values.get("mcp", {}).get("allow_repo_writes"))


def write_spec(ctx: Context, name: str, text: str, *, replace: bool) -> str:
    """`name` starts at the folder of specs. Returns the path from the repository's root."""
    require_trust(ctx)
    if not allows_writes(ctx):
        raise CoveyError(
            "this repository does not allow writes through MCP",
            "the user can set [mcp] allow_repo_writes = true in .covey/config.toml",
        )
    folder = locate(ctx, None)[1]
    inner = PurePosixPath(name.removeprefix(f"{folder.path}/"))
    hidden = any(part.startswith(".") for part in inner.parts) or not name.isprintable()
    if inner.is_absolute() or hidden or inner.suffix != ".md" or inner.parts[0] == "archive":
        raise UsageError(
            f"{one_line(name)} is no place for a spec",
            f"name a .md file below {folder.path}, outside its archive",
        )
    path = (folder.path / inner).as_posix()
    file, data = folder.root / path, text.encode(errors="replace")
    if file.resolve() != file:
        raise UsageError(f"{path} is behind a link", "name a regular file")
    try:
        Document(path, data)
    except Unreadable as error:
        raise UsageError(str(error.problem), "nothing was written") from None
    if file.exists():
        if not replace:
            raise CoveyError(f"{path} is there already", "read it, then call again with `replace`")
        _keep(ctx, path, file.read_bytes())
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".{new_id()}")
    draft.write_bytes(data)
    draft.replace(file)
    ctx.store.emit("spec-written", path=path)
    return path


def _keep(ctx: Context, path: str, data: bytes) -> None:
    """What is about to be replaced may be a person's edit that no commit has."""
    if data != ctx.history.read(ctx.base_head(), path):
        copy = ctx.folder.path / "replaced" / f"{new_id()}.md"
        copy.parent.mkdir(exist_ok=True)
        copy.write_bytes(data)
        ctx.notify(f"the uncommitted text that it replaced is kept in {copy}")
