"""The six checks of a plan, P1 to P6. docs/flows.md shows the format."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from covey.core.flows.flow import is_criterion, needing_tests
from covey.core.flows.plan_text import Cell, Document, read_document
from covey.core.spec import SpecRef
from covey.core.text import listed

_COLUMNS = ("covers", "files", "wave", "check")
_PLACEHOLDER = re.compile(r"\{[^{}]*\}|\bTODO\b|\bTBD\b|\?\?\?|\[(NEEDS )?CLARIF[^\]]*\]")
_TEST_NAME = re.compile(r"^test_|[._-](test|spec)\.\w+$|[a-z]Tests?\.\w+$")


class Problem(NamedTuple):
    line: int
    rule: str
    text: str


class Brief(NamedTuple):
    """What a plan is checked against."""

    spec: SpecRef | None = None
    has_runner: Callable[[str], bool] | None = None
    """None where the project has no spec tests."""
    exists: Callable[[str], bool] = lambda path: False


class Plan(NamedTuple):
    files: tuple[str, ...]
    tests: tuple[str, ...]
    """The files of wave 1, if that holds a test."""
    problems: list[Problem]


class _Step(NamedTuple):
    line: int
    covers: str
    files: tuple[str, ...]
    wave: int | None
    check: str


def check_plan(text: str, brief: Brief) -> Plan:
    document = read_document(text)
    steps = list(_steps(document))
    first = _files([step for step in steps if step.wave == 1])
    tests = first if brief.has_runner and any(map(brief.has_runner, first)) else ()
    problems = [
        *_keys(document, brief),
        *_coverage(document, steps, brief),
        *_test_coverage(document, steps, brief),
        *_files_and_checks(document, steps),
        *_waves(steps, tests, brief),
        *_placeholders(document),
        *_runners(steps, brief),
    ]
    return Plan(_files(steps), tests, sorted(set(problems)))


def _steps(document: Document) -> Iterator[_Step]:
    for line, cells in document.rows:
        if {"files", "wave"} <= cells.keys():
            covers, files, wave, check = (cells.get(name, Cell()) for name in _COLUMNS)
            number = int(wave.text) if re.fullmatch(r"[1-9][0-9]{0,3}", wave.text) else None
            paths = tuple(dict.fromkeys(map(posixpath.normpath, files.code)))
            yield _Step(line, covers.text, paths, number, check.text.strip("-\u2013\u2014 "))


def _files(steps: Sequence[_Step]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(path for step in steps for path in step.files))


def _names(text: str, requirement: str) -> bool:
    return re.search(rf"(?<![\w-]){re.escape(requirement)}(?![\w-]|\.\d)", text) is not None


def _declared(document: Document) -> list[str] | None:
    value = document.fields["files"].value if "files" in document.fields else None
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return [posixpath.normpath(each) for each in value]
    return None


def _keys(document: Document, brief: Brief) -> Iterator[Problem]:
    if document.unreadable:
        line, why = document.unreadable
        yield Problem(line, "P1", f"the front matter is not valid YAML: {why}")
        return
    for key in ("task", *(["spec"] if brief.spec else []), "files", "verify"):
        field = document.fields.get(key)
        if field is None or not field.value:
            yield Problem(field.line if field else 1, "P1", f"the front matter needs `{key}`")
        elif key == "files" and _declared(document) is None:
            yield Problem(field.line, "P1", "`files` must be a list of paths")


def _coverage(document: Document, steps: Sequence[_Step], brief: Brief) -> Iterator[Problem]:
    wanted = brief.spec.requirements if brief.spec else ()
    if not (wanted and steps):
        return
    for each in wanted:
        if any(_names(step.covers, each) for step in steps):
            continue
        if not is_criterion(each):
            yield Problem(steps[0].line, "P2", f"no task covers {each}")
        elif not any(_defers(line.text, each, wanted) for line in document.lines):
            remedy = f"cover it, or add a line `Deferred: {each} <reason>`"
            yield Problem(steps[0].line, "P2", f"no task covers {each}; {remedy}")
    for step in steps:
        if not any(_names(step.covers, each) for each in wanted):
            yield Problem(step.line, "P2", f"this task covers none of {listed(wanted)}")


def _defers(text: str, criterion: str, known: Sequence[str]) -> bool:
    reason = re.sub("|".join(map(re.escape, known)), "", text.partition("Deferred:")[2])
    return _names(text, criterion) and re.search(r"[^\W\d]", reason) is not None


def _test_coverage(document: Document, steps: Sequence[_Step], brief: Brief) -> Iterator[Problem]:
    if brief.has_runner is None or not steps:
        return
    tested = [s for s in steps if s.wave == 1 and any(map(brief.has_runner, s.files))]
    if brief.spec and brief.spec.requirements:
        for each in needing_tests(brief.spec):
            if not any(_names(step.covers, each) for step in tested):
                yield Problem(steps[0].line, "P2", f"wave 1 has no test file that covers {each}")
    elif not tested and not ("untested" in document.fields and document.fields["untested"].value):
        remedy = "add one, or say in the front matter why there can be none: `untested: <reason>`"
        yield Problem(steps[0].line, "P2", f"wave 1 has no test file; {remedy}")


def _files_and_checks(document: Document, steps: Sequence[_Step]) -> Iterator[Problem]:
    if not steps:
        columns = "#, Task, Covers, Files, Wave and Check"
        yield Problem(1, "P3", f"there is no table of tasks with the columns {columns}")
        return
    declared = _declared(document)
    for step in steps:
        if not step.files:
            yield Problem(step.line, "P3", "this task names no file in backticks")
        if not step.check:
            yield Problem(step.line, "P3", "this task has no check")
        for path in step.files:
            if path.partition("/")[0] in ("", ".", "..", ".git") or "*" in path:
                yield Problem(step.line, "P3", f"{path} is not a path from the repository's root")
            elif declared is not None and path not in declared:
                yield Problem(step.line, "P3", f"{path} is missing from `files`")
    for path in set(declared or ()) - set(_files(steps)):
        yield Problem(document.fields["files"].line, "P3", f"{path} is in `files`, but in no task")


def _waves(steps: Sequence[_Step], tests: Sequence[str], brief: Brief) -> Iterator[Problem]:
    seen: dict[tuple[int, str], int] = {}
    for step in steps:
        if step.wave is None:
            yield Problem(step.line, "P4", "the wave must be a number from 1")
            continue
        for path in step.files:
            if (first := seen.setdefault((step.wave, path.casefold()), step.line)) != step.line:
                text = f"{path} is in wave {step.wave} twice, here and on line {first}"
                yield Problem(step.line, "P4", text)
            elif step.wave > 1 and path in tests and not brief.exists(path):
                text = f"{path} is created and frozen in wave 1, so no later wave can change it"
                yield Problem(step.line, "P4", text)


def _placeholders(document: Document) -> Iterator[Problem]:
    for line in document.lines:
        if line.section not in ("change log", "changelog"):
            for found in _PLACEHOLDER.finditer(line.prose):
                text = f"{found[0]} is a placeholder; settle it, or put code in backticks"
                yield Problem(line.number, "P5", text)


def _runners(steps: Sequence[_Step], brief: Brief) -> Iterator[Problem]:
    if brief.has_runner is None:
        return
    for step in steps:
        for path in step.files if step.wave == 1 else ():
            if _TEST_NAME.search(posixpath.basename(path)) and not brief.has_runner(path):
                yield Problem(step.line, "P6", f"{path} matches no pattern of a test runner")
