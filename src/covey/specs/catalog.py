"""All the specs of a folder: reading them, what they need of each other, and naming them."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Protocol

from msgspec.structs import replace

from covey.core.config.specs import Format
from covey.core.errors import UsageError
from covey.core.text import listed, nearest, one_line
from covey.specs import markdown, openspec, speckit, superpowers
from covey.specs.folder import Folder
from covey.specs.model import Problem, Spec

MAX_SPECS = 5000


class Reader(Protocol):
    @property
    def FOLDERS(self) -> Sequence[str]:
        """Where its files usually are."""

    @property
    def SHAPE(self) -> str:
        """What it looks for there."""

    def fits(self, folder: Folder) -> bool: ...

    def read(self, folder: Folder) -> Iterator[Spec]: ...


READERS: Mapping[Format, Reader] = {
    "openspec": openspec,
    "speckit": speckit,
    "superpowers": superpowers,
    "markdown": markdown,
}


def folder_of(root: Path, format: Format, setting: str | None) -> Folder:
    reader, root = READERS[format], root.resolve()
    folders = []
    for name in [setting] if setting else reader.FOLDERS:
        path = (root / name).resolve()
        if not path.is_relative_to(root) or ".git" in path.relative_to(root).parts:
            raise UsageError(
                f"the folder of specs, {name}, is outside the repository's files",
                "set specs.dir to a path from the repository's root",
            )
        folders.append(Folder(root, path.relative_to(root).as_posix()))
    return next(filter(reader.fits, folders), folders[0]) if folders[1:] else folders[0]


def likely_formats(root: Path, setting: str | None) -> list[Format]:
    return [name for name, reader in READERS.items() if reader.fits(folder_of(root, name, setting))]


def read_specs(folder: Folder, format: Format, tasks: Collection[str] = ()) -> list[Spec]:
    """Each need comes back as the id of a spec, or as one of `tasks`."""
    specs: list[Spec] = []
    for spec in READERS[format].read(folder):
        specs.append(replace(spec, ref=replace(spec.ref, format=format)))
        if len(specs) > MAX_SPECS:
            raise UsageError(f"{folder.path} has over {MAX_SPECS} specs", "archive finished ones")
    names: dict[str, list[str]] = {task: [task] for task in tasks}
    names |= {spec.issue: [spec.id] for spec in specs if spec.issue}
    features: dict[str, list[str]] = {}
    for spec in specs:
        features.setdefault(spec.ref.change, []).append(spec.id)
    names |= features | {spec.id: [spec.id] for spec in specs}
    return _without_cycles([_linked(spec, names) for spec in _distinct(specs)])


def named(specs: Sequence[Spec], name: str) -> list[Spec]:
    """By id, else by feature, else by a number that begins only one of those."""
    found = [s for s in specs if s.id == name] or [s for s in specs if s.ref.change == name]
    if not found and name.isdecimal():
        found = [
            s
            for s in specs
            if re.match(rf"0*{name.lstrip('0')}(?!\d)", s.id) and s.id[0].isdecimal()
        ]
    changes = list(dict.fromkeys(spec.ref.change for spec in found))
    if len(changes) > 1:
        raise UsageError(f"{name} could be {listed(changes, 20)}", "give the whole name")
    if not found:
        known = dict.fromkeys(spec.ref.change for spec in specs)
        hint = nearest(name, [*known, *(spec.id for spec in specs)])
        raise UsageError(
            f"there is no spec {one_line(name)}", f"{hint}there are: {listed(known, 20) or 'none'}"
        )
    return found


def with_problem(spec: Spec, line: int, text: str) -> Spec:
    return replace(spec, problems=(*spec.problems, Problem(spec.ref.path, line, text)))


def _distinct(specs: Sequence[Spec]) -> Iterator[Spec]:
    seen: dict[str, list[Spec]] = {}
    for spec in specs:
        seen.setdefault(spec.id.casefold(), []).append(spec)
    for spec in specs:
        twin = next((each for each in seen[spec.id.casefold()] if each is not spec), None)
        text = twin and f"{twin.ref.path} has the id {spec.id} too"
        yield with_problem(spec, spec.line, text) if text else spec


def _linked(spec: Spec, names: Mapping[str, Sequence[str]]) -> Spec:
    needs: list[str] = []
    for need in spec.needs:
        if found := names.get(need.lstrip("#").removesuffix(".md")):
            needs += found
        elif spec.state == "open":
            text = f"it needs {one_line(need)}, which is no spec or task; {nearest(need, names)}"
            spec = with_problem(spec, spec.needs_line, text.rstrip("; "))
    return replace(spec, needs=tuple(dict.fromkeys(needs)))


def _without_cycles(specs: Sequence[Spec]) -> list[Spec]:
    graph = {spec.id: spec.needs for spec in specs if spec.state != "done"}
    circles: dict[str, str] = {}
    while True:
        try:
            TopologicalSorter(graph).prepare()
            break
        except CycleError as error:
            circle = error.args[1][::-1]
            circles |= dict.fromkeys(circle, one_line(" → ".join(circle), 300))
            graph |= dict.fromkeys(circle, ())
    return [
        with_problem(spec, spec.needs_line, f"its needs go in a circle: {circles[spec.id]}")
        if spec.id in circles
        else spec
        for spec in specs
    ]
