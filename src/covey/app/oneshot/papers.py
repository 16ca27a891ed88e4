"""What a one-shot run is given to read: the task, its change, and the project's own rules."""

import hashlib
import posixpath
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import asdict

from covey.app.context import Context
from covey.app.tasks.stacking import own_base
from covey.core.judging.replies import fenced
from covey.core.task import Task
from covey.core.text import count, escaped

_INLINE_BYTES = 24_000
"""Four of these still fit in the one argument in which some agents take their prompt."""
_MOST_DOCUMENTS = 300


class Papers:
    """Collects files for the room. Each method returns what the prompt is to say."""

    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self.files: dict[str, bytes] = {}

    def quote(self, name: str, text: str) -> str:
        text = escaped(text)
        if len(text.encode()) <= _INLINE_BYTES:
            return fenced(text)
        self.files[name] = text.encode()
        lines = count(text.count("\n") + 1, "line")
        return f"It is long ({lines}), so it is in the file `{name}`. Read all of it."

    def task(self, task: Task) -> str:
        if task.prompt is None:
            return "None was written down: a person directed the work."
        return self.quote("task.md", task.prompt)

    def change(self, task: Task, head: str) -> str:
        lines = self._ctx.history.diff(own_base(self._ctx, task), head, stat=False)
        return self.quote("change.diff", "".join(lines))

    def governance(self, task: Task) -> str:
        lines = []
        for kind, files in governance_documents(self._ctx, task).items():
            kept = dict(list(files.items())[:_MOST_DOCUMENTS])
            self.files |= {f"governance/{kind}/{name}": content for name, content in kept.items()}
            if len(files) == 1:
                lines.append(f"- {kind}: `governance/{kind}/{escaped(next(iter(files)))}`")
            elif files:
                part = f"the first {len(kept)} of " if len(kept) < len(files) else ""
                lines.append(f"- {kind}: {part}{len(files)} files in `governance/{kind}/`")
            else:
                self._ctx.notify(f"governance.{kind} names nothing that is on {self._ctx.base}")
        return "\n".join(lines) or "The project names none."


def governance_documents(ctx: Context, task: Task | None = None) -> dict[str, dict[str, bytes]]:
    """By kind, then by name, as the base has them: a change cannot bring its own rules."""
    base, settings = ctx.base_head(), ctx.config.governance
    found = {kind: dict(_read(ctx, base, path)) for kind, path in asdict(settings).items() if path}
    formats = (ctx.config.specs.type, task.spec.format if task and task.spec else None)
    if settings.constitution is None and "speckit" in formats:
        beside = f"{ctx.config.specs.dir or 'specs'}/../memory/constitution.md"
        places = (dict(_read(ctx, base, p)) for p in (beside, ".specify/memory/constitution.md"))
        if constitution := next(filter(None, places), None):
            found["constitution"] = constitution
    return found


def _read(ctx: Context, base: str, named: str) -> Iterator[tuple[str, bytes]]:
    """A file, or the text files below a folder."""
    home = ctx.place.home
    path = Path(posixpath.normpath(home / Path(named).expanduser()))
    if path.is_relative_to(home):
        found = _committed(ctx, base, "/".join(path.relative_to(home).parts))
    else:
        found = _on_disk(path)
    yield from ((name, content) for name, content in found if b"\0" not in content)


def _on_disk(path: Path) -> Iterator[tuple[str, bytes]]:
    if path.is_file():
        yield path.name, path.read_bytes()
    for file in filter(Path.is_file, sorted(path.rglob("*"))):
        yield str(file.relative_to(path)), file.read_bytes()


def _committed(ctx: Context, base: str, path: str) -> Iterator[tuple[str, bytes]]:
    if (content := ctx.history.read(base, path)) is not None:
        yield posixpath.basename(path), content
    elif tree := ctx.history.resolve(f"{base}:{path}"):
        empty = hashlib.new("sha1" if len(tree) == 40 else "sha256", b"tree 0\0").hexdigest()
        for name in ctx.history.differing(empty, tree):
            if (content := ctx.history.read(tree, name)) is not None:
                yield name, content
