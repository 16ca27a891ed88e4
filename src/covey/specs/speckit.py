"""Spec Kit: a feature's checklist becomes a chain of tasks, side by side where it says [P]."""

import posixpath
import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from covey.core.spec import SpecRef
from covey.core.text import one_line
from covey.specs.common import spec_of
from covey.specs.document import Box, Document, plain
from covey.specs.folder import Folder
from covey.specs.model import Problem, Spec, Unreadable, broken

FOLDERS = ("specs", ".specify/specs")
SHAPE = "<feature>/tasks.md"
_PHASE = re.compile(r"\W*Phase (\d+(?:\.\d+)*[a-z]?|N)\b[\s:.—–-]*(.*)", re.I)
_PARALLEL = re.compile(r"[^ ]+ (?:\[[^\]]*\] ?)*?\[P\]")
_FILE = re.compile(r"(?<![\w/:.-])(?:[\w.-]+/)+[\w.-]*\.[A-Za-z]\w*")


class _Item(NamedTuple):
    box: Box
    boxes: list[Box]
    """Its own, and those of its sub-items."""
    text: str
    section: str

    @property
    def parallel(self) -> bool:
        return self.box.id is not None and bool(_PARALLEL.match(plain(self.box.text)))


class _Phase(NamedTuple):
    number: str
    name: str
    items: list[_Item]


Wave = list[list[_Item]]
"""Tasks that can run side by side, each with the items that it does in order."""


def fits(folder: Folder) -> bool:
    return bool(folder.find("*/tasks.md")) or (
        folder.has(".specify") and bool(folder.find("*/spec.md"))
    )


def read(folder: Folder) -> Iterator[Spec]:
    for feature in folder.subfolders():
        name, path = posixpath.basename(feature), f"{feature}/tasks.md"
        try:
            if folder.has(path):
                others = folder.read_all(feature, "spec.md", "plan.md", "checklists/*.md")
                yield from list(_feature(name, folder.read(path), others))
            elif folder.has(f"{feature}/spec.md"):
                ref = SpecRef(id=name, change=name, path=path)
                yield Spec(ref=ref, title="It has no tasks.md yet", state="draft")
        except Unreadable as error:
            yield broken(name, path, error)


def _feature(name: str, tasks: Document, others: Sequence[Document]) -> Iterator[Spec]:
    phases = _phases(tasks)
    whole = spec_of(tasks, name, [*_problems(tasks, phases), *_questions(others)])
    whole = replace(whole, background=tuple(each.source for each in [*others, tasks]))
    if whole.errors:
        yield whole
        return
    needs, taken = whole.needs, set[str]()
    for phase in phases:
        for wave in _waves(phase.items):
            specs = [_spec(whole, phase, items, needs, taken) for items in wave]
            needs = tuple(spec.id for spec in specs if spec.state == "open") or needs
            yield from specs


def _spec(
    whole: Spec, phase: _Phase, items: Sequence[_Item], needs: tuple[str, ...], taken: set[str]
) -> Spec:
    first = items[0].box
    if len(items) == 1 and items[0].parallel:
        name, title = f"{whole.id}-{first.id}", re.sub(r"\[(P|US\d+)\] ?", "", plain(first.text))
    else:
        name, title = f"{whole.id}-phase-{phase.number}", f"Phase {phase.number}: {phase.name}"
        name += f"-{first.key}" * (name in taken)
    taken.add(name)
    left = [item for item in items if not item.box.done]
    text = "\n".join(item.text for item in left)
    ref = replace(
        whole.ref,
        id=name,
        boxes=tuple(box.key for item in left for box in item.boxes if not box.done),
        requirements=tuple(dict.fromkeys(re.findall(r"\b(?:FR|SC)-\d+", text))),
    )
    return replace(
        whole,
        ref=ref,
        title=one_line(title),
        state=whole.state if left else "done",
        line=first.line,
        body=text,
        needs=needs,
        files=tuple(dict.fromkeys(_FILE.findall(text))),
    )


def _phases(tasks: Document) -> list[_Phase]:
    """Outside a phase, a box without a task's id is a note, such as a review checklist."""
    phases, depth = [_Phase("0", "Tasks", [])], 0
    places: list[tuple[_Phase, bool, str]] = [(phases[0], False, "")]
    for heading in tasks.headings:
        if (found := _PHASE.match(heading.text)) and not 0 < depth < heading.level:
            phases.append(_Phase(found[1], found[2], []))
            depth = heading.level
        elif heading.level <= depth:
            depth = 0
        places.append((phases[-1], depth > 0, "" if found else heading.text))
    starts = [heading.line for heading in tasks.headings]
    above: _Item | None = None
    for box in tasks.boxes:
        phase, inside, section = places[bisect(starts, box.line)]
        if above is not None and box.line <= above.box.last:
            above.boxes.append(box)
        elif inside or box.id:
            above = _Item(box, [box], tasks.between(box.line, box.last), section)
            phase.items.append(above)
    return phases


def _waves(items: Sequence[_Item]) -> list[Wave]:
    """In the file's order. Tests that are to fail first cannot pass the gates by themselves, so
    they go with the task that completes their phase."""
    others = [n for n, item in enumerate(items) if not re.match(r"\W*Tests?\b", item.section, re.I)]
    early = set(range(others[-1] if others else 0)).difference(others)
    waves: list[Wave] = []
    for item in (item for n, item in enumerate(items) if n not in early):
        last = waves[-1][-1][-1] if waves else None
        if last is not None and not (item.parallel or last.parallel):
            waves[-1][0].append(item)
        elif last is not None and _runs_beside(item, waves[-1]):
            waves[-1].append([item])
        else:
            waves.append([[item]])
    if tests := [items[n] for n in sorted(early)]:
        waves[-1] = [[*tests, *(item for task in waves[-1] for item in task)]]
    return waves


def _runs_beside(item: _Item, wave: Wave) -> bool:
    named = set(re.findall(r"\bT\d+[a-z]?\b", item.text))
    return item.parallel and all(
        other.parallel and other.section == item.section and other.box.id not in named
        for other, *_ in wave
    )


def _problems(tasks: Document, phases: Sequence[_Phase]) -> Iterator[Problem]:
    boxes = [item.box for phase in phases for item in phase.items]
    if not boxes and not tasks.problems:
        yield tasks.problem(1, "it has no tasks; write them as `- [ ] T001 ...`")
    for box in boxes:
        if box.text.startswith("TXXX"):
            yield tasks.problem(box.line, "this is still the template's sample task")
        elif box.id is None:
            yield tasks.warning(box.line, "this task has no id, such as T001")
        elif box.key != box.id:
            yield tasks.problem(box.line, f"{box.id} is there twice")


def _questions(others: Sequence[Document]) -> Iterator[Problem]:
    for document in others:
        for number, line in enumerate(document.lines, 1):
            if "[NEEDS CLARIFICATION:" in line:
                yield document.warning(number, "this question is still open")
