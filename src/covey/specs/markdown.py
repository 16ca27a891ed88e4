"""Markdown: each file with a status is one task, as is each feature, fix and improvement."""

from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import PurePosixPath

from msgspec.structs import replace

from covey.specs import requirements
from covey.specs.common import spec_of
from covey.specs.document import Document
from covey.specs.folder import Folder
from covey.specs.model import Spec, Unreadable, broken

FOLDERS = ("specs", "_devprocess/requirements")
SHAPE = "<name>.md with `status: pending` in its front matter"


def fits(folder: Folder) -> bool:
    return any(spec.body for spec in read(folder))


def read(folder: Folder) -> Iterator[Spec]:
    patterns = ("*.md", *(f"{kind}/*.md" for kind in requirements.SECTIONS))
    for path in (path for pattern in patterns for path in folder.find(pattern)):
        file = PurePosixPath(path)
        kind = file.parent.name if file.parent.name in requirements.SECTIONS else None
        try:
            document = folder.read(path)
            if document.front.text("status") or (kind and file.stem.lower() != "readme"):
                yield _spec(document, document.front.text("id") or file.stem, kind)
        except Unreadable as error:
            yield broken(file.stem, path, error)


def _spec(document: Document, name: str, kind: str | None) -> Spec:
    status = (document.front.text("status") or "").lower()
    problems = list(requirements.problems(document, kind)) if kind and not status else []
    mistyped = status not in ("", "pending") and get_close_matches(status, ["pending"], 1, 0.75)
    if mistyped:
        problems.append(document.problem(document.front.line("status"), "did you mean pending?"))
    if not document.body:
        problems.append(document.problem(document.front.end or 1, "it does not say what to do"))
    spec, found = spec_of(document, name, problems), requirements.listed_in(document)
    ref = replace(
        spec.ref,
        requirements=tuple(dict.fromkeys(each.id for each in found)),
        unchanged=tuple(each.id for each in found if "(unchanged)" in each.text.lower()),
    )
    waiting = spec.state == "open" and status not in ("", "pending") and not mistyped
    return replace(spec, ref=ref, state="draft" if waiting else spec.state)
