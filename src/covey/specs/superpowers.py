"""Superpowers: each plan is one task."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from msgspec.structs import replace

from covey.specs.common import bullets_after, checklist_of
from covey.specs.document import Document
from covey.specs.folder import Folder
from covey.specs.model import Problem, Spec, Unreadable, broken

FOLDERS = ("docs/superpowers/plans",)
SHAPE = "<plan>.md with `### Task N` sections"
_FILES = re.compile(r"files:?", re.I)


def fits(folder: Folder) -> bool:
    return bool(folder.find("*.md"))


def read(folder: Folder) -> Iterator[Spec]:
    for path in folder.find("*.md"):
        name = PurePosixPath(path).stem
        if name.lower() == "readme":
            continue
        try:
            plan = folder.read(path)
            spec = checklist_of(plan, name, _problems(plan))
            if spec.state == "open" and not plan.boxes and not spec.errors:
                spec = replace(spec, state="draft")
            yield replace(spec, files=tuple(dict.fromkeys([*spec.files, *_files(plan)])))
        except Unreadable as error:
            yield broken(name, path, error)


def _files(plan: Document) -> Iterator[str]:
    """Items read "Modify: `src/a.py:10-40`"; what follows the first code span is comment."""
    for item in bullets_after(plan, _FILES):
        if found := re.search(r"`([^`:]+)[^`]*`", item):
            yield found[1]


def _problems(plan: Document) -> Iterator[Problem]:
    if not plan.boxes:
        yield plan.warning(1, "it has no `- [ ]` steps, so Covey cannot tell what is left to do")
        return
    lines = [box.line for box in plan.boxes]
    for heading in plan.headings:
        if re.match(r"Task \d", heading.text):
            end = plan.end_of(heading)
            if not any(heading.line < line <= end for line in lines):
                yield plan.warning(heading.line, "this task has no `- [ ]` steps")
