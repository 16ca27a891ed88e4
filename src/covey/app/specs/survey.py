"""A repository's specs as they stand: in the person's files, on the base, and as tasks."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from covey.app.context import Context
from covey.app.specs.record import document_at, landed_unrecorded
from covey.core.config.specs import Format
from covey.core.errors import UsageError
from covey.core.spec import SpecRef
from covey.core.stages import Stage
from covey.core.task import Task
from covey.specs import catalog
from covey.specs.document import Document
from covey.specs.folder import Folder
from covey.specs.marks import is_done
from covey.specs.model import Problem, Spec
from covey.wire.specs import SpecProblem, SpecRow


def checkout(ctx: Context) -> Path:
    """Never a task's worktree, which an agent can write."""
    of_base = (each.path for each in ctx.worktrees.all() if each.branch == ctx.base)
    if path := ctx.place.main or next(of_base, None):
        return path
    raise UsageError(
        f"specs are read from a checkout of {ctx.base}, and there is none",
        f"make one with `git worktree add {ctx.base} {ctx.base}`",
    )


def locate(ctx: Context, format: Format | None) -> tuple[Format, Folder]:
    settings, root = ctx.config.specs, checkout(ctx)
    if (format := format or settings.type) is None:
        likely = catalog.likely_formats(root, settings.dir)
        seems = f"; this repository seems to use {' and '.join(likely)}" if likely else ""
        value = f'"{likely[0]}"' if likely else " | ".join(f'"{n}"' for n in catalog.READERS)
        raise UsageError(
            f"no spec format is set{seems}",
            f"set it in .covey/config.toml: [specs] type = {value}; or give --specs-format",
        )
    setting = settings.dir if settings.type in (None, format) else None
    return format, catalog.folder_of(root, format, setting)


class Survey:
    def __init__(self, ctx: Context, format: Format | None = None) -> None:
        self._ctx = ctx
        self.format, self.folder = locate(ctx, format)
        self.tasks = {task.name: task for task in ctx.store.tasks()}
        self._made: dict[tuple[str, str], list[Task]] = {}
        for task in self.tasks.values():
            if task.spec is not None:
                self._made.setdefault((task.spec.path, task.spec.id), []).append(task)
        self._on_base: dict[str, Document | None] = {}
        self.specs = [
            replace(spec, state="done") if spec.state == "open" and self._landed(spec.ref) else spec
            for spec in catalog.read_specs(self.folder, self.format, self.tasks)
        ]

    @property
    def emptiness(self) -> str:
        return f"{self.folder.path} holds no {catalog.READERS[self.format].SHAPE}"

    def named(self, names: Sequence[str]) -> list[Spec]:
        """All, if there is no name."""
        if names and not self.specs:
            raise UsageError(self.emptiness, "see specs.dir and specs.type")
        wanted = {spec.id for name in names for spec in catalog.named(self.specs, name)}
        return [spec for spec in self.specs if spec.id in wanted or not names]

    def task_of(self, spec: Spec) -> Task | None:
        made = self._made.get((spec.ref.path, spec.id), [])
        unlanded = [task for task in made if task.stage is not Stage.LANDED]
        return next(reversed(unlanded or (made if spec.state == "done" else [])), None)

    def problems(self, specs: Sequence[Spec]) -> list[Problem]:
        """Of those that are still to do."""
        found: list[Problem] = []
        for spec in (spec for spec in specs if spec.state != "done"):
            found += spec.problems
            if spec.agent and spec.agent not in self._ctx.config.agents:
                text = f"there is no agent {spec.agent}; `covey agent list` shows them"
                found.append(Problem(spec.ref.path, spec.agent_line, text, "warning"))
            text = f"it is not committed on {self._ctx.base} like this, so worktrees lack it"
            paths = [spec.ref.path, *(each.path for each in spec.background)]
            if spec.state == "open":
                found += [
                    Problem(path, 1, text, "warning") for path in paths if self._differs(path)
                ]
        return sorted(set(found))

    def row(self, spec: Spec) -> SpecRow:
        task = self.task_of(spec)
        return SpecRow(
            id=spec.id,
            change=spec.ref.change,
            title=spec.title,
            state="invalid" if spec.errors and spec.state != "done" else spec.state,
            path=spec.ref.path,
            line=spec.line,
            task=task.name if task else None,
            stage=task.stage if task else None,
            agent=spec.agent,
            priority=spec.priority,
            needs=spec.needs,
            files=spec.files,
        )

    def problem_rows(self, specs: Sequence[Spec]) -> list[SpecProblem]:
        return [SpecProblem(*problem) for problem in self.problems(specs)]

    def _landed(self, ref: SpecRef) -> bool:
        """Although the person's file does not say so: their checkout may be behind the base."""
        for task in self._made.get((ref.path, ref.id), []):
            if task.stage is Stage.LANDED and task.spec and set(ref.boxes) <= set(task.spec.boxes):
                return True
        if not self._differs(ref.path):
            return landed_unrecorded(self._ctx, ref)
        if ref.path not in self._on_base:
            self._on_base[ref.path] = document_at(self._ctx, self._base, ref.path)
        document = self._on_base[ref.path]
        return bool(document and is_done(document, ref)) or landed_unrecorded(self._ctx, ref)

    def _differs(self, path: str) -> bool:
        folders = (f"{parent}/" for parent in PurePosixPath(path).parents)
        return not self._unlike_base.isdisjoint([path, *folders])

    @cached_property
    def _base(self) -> str:
        return self._ctx.base_head()

    @cached_property
    def _unlike_base(self) -> set[str]:
        ctx, root, base = self._ctx, self.folder.root, self._base
        edits, head = ctx.work.edits(root), ctx.work.position(root)[0]
        return {*edits.changed, *edits.ignored, *ctx.history.differing(base, head)}
