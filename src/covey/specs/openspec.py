"""OpenSpec: each change is one task."""

import posixpath
import re
from collections.abc import Iterator

from msgspec.structs import replace

from covey.core.spec import SpecRef
from covey.specs.common import checklist_of
from covey.specs.document import Document
from covey.specs.folder import Folder
from covey.specs.model import Problem, Spec, Unreadable, broken

FOLDERS = ("openspec/changes",)
SHAPE = "<change>/tasks.md"


def fits(folder: Folder) -> bool:
    return folder.has(folder.path)


def read(folder: Folder) -> Iterator[Spec]:
    for change in folder.subfolders():
        name, path = posixpath.basename(change), f"{change}/tasks.md"
        if name == "archive":
            continue
        if not folder.has(path):
            ref = SpecRef(id=name, change=name, path=path)
            yield Spec(ref=ref, title="It has no tasks.md yet", state="draft")
            continue
        try:
            tasks = folder.read(path)
            others = folder.read_all(change, "proposal.md", "specs/**/spec.md", "design.md")
            spec = checklist_of(tasks, name, _problems(tasks))
            # The templates title every change "Tasks".
            title = tasks.front.text("title") or name
            yield replace(spec, title=title, background=tuple(each.source for each in others))
        except Unreadable as error:
            yield broken(name, path, error)


def _problems(tasks: Document) -> Iterator[Problem]:
    if not tasks.body:
        yield tasks.problem(1, "it is empty; list the tasks as `- [ ] 1.1 ...`")
    for box in tasks.boxes:
        if re.fullmatch(r"[\d. ]*(<!--.*-->)?", box.text):
            yield tasks.problem(box.line, "this task does not say what to do")
