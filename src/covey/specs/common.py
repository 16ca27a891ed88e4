"""What every format may say: its front matter, and the files that it owns."""

import re
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from covey.core.spec import SpecRef
from covey.core.text import one_line
from covey.specs.document import Document, plain
from covey.specs.marks import says_done
from covey.specs.model import Problem, Spec

_OWNED = re.compile(r"#* ?(files owned|owned files):?", re.I)
_BULLET = re.compile(r"\s*(?:[-*+]|\d{1,9}[.)])\s+(\S.*)")


def spec_of(document: Document, name: str, problems: Iterable[Problem] = ()) -> Spec:
    """The whole file as one spec, which is done once its status says so."""
    front, problems = document.front, [*document.problems, *problems]
    priority = re.fullmatch(r"[Pp]?([0-9])", front.text("priority") or "1")
    if priority is None:
        problems.append(document.problem(front.line("priority"), "priority takes P0 to P9"))
    files = (*front.items("files"), *(path for line in _owned(document) for path in _paths(line)))
    for path in files:
        if path.startswith("/") or ".." in path.split("/"):
            text = f"{one_line(path)} is outside the repository; give paths from its root"
            problems.append(document.problem(_line_with(document, path), text))
    return Spec(
        ref=SpecRef(id=name, change=name, path=document.path),
        title=one_line(document.title or name),
        state="done" if says_done(document) else "open",
        body=document.body,
        agent=front.text("agent"),
        agent_line=front.line("agent"),
        needs=front.items("needs"),
        needs_line=front.line("needs"),
        files=tuple(dict.fromkeys(files)),
        priority=int(priority[1]) if priority else 1,
        issue=(front.text("issue") or "").lstrip("#") or None,
        problems=tuple(problems),
    )


def checklist_of(document: Document, name: str, problems: Iterable[Problem] = ()) -> Spec:
    """The whole file as one spec, which is also done once all its boxes are ticked."""
    spec = spec_of(document, name, problems)
    left = tuple(box.key for box in document.boxes if not box.done)
    done = spec.state == "done" or (bool(document.boxes) and not left and not document.problems)
    return replace(spec, ref=replace(spec.ref, boxes=left), state="done" if done else "open")


def bullets_after(document: Document, label: re.Pattern[str]) -> Iterator[str]:
    """The items of each list that follows a line which is only this label."""
    listing, until = False, 0
    for number, line in document.prose.items():
        if label.fullmatch(plain(line).lstrip("-+ ")):
            listing = True
        elif listing and (found := _BULLET.match(line)) and not found[1].startswith("["):
            until = document.item_ends.get(number, number)
            yield found[1]
        elif line.strip() and (number > until or _BULLET.match(line)):
            listing = False


def _owned(document: Document) -> Iterator[str]:
    return bullets_after(document, _OWNED)


def _paths(item: str) -> Sequence[str]:
    return re.findall(r"`([^`]+)`", item) or item.split()[:1]


def _line_with(document: Document, text: str) -> int:
    return next((n for n, line in enumerate(document.lines, 1) if text in line), 1)
