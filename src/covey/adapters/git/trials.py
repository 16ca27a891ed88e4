"""Trial merges, in an object folder of their own that borrows from the repository's."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile
from pathlib import Path

from covey.adapters.git.command import Answer, Git, GitError
from covey.adapters.git.looks import Looker
from covey.adapters.git.objects import make_commit, tree_changes
from covey.core.driving.claims import Spot
from covey.core.radar.findings import MAX_FILE_BYTES, Change, Clash, Hunk, excerpt, read_hunks
from covey.core.text import escaped
from covey.ports.trials import Look, Trial

_FILES_WITH_HUNKS = 20
_DIFF = ("diff", "--no-color", "--no-ext-diff", "--no-textconv", "--inter-hunk-context=0", "-U0")
_SPOT = re.compile(r"^@@ -(\d+)(?:,(\d+))? [^@]*@@(.*(?:\n[-+\\].*)*)", re.MULTILINE)
_ASIDE = re.compile(r"~[0-9a-f]{40,64}$")
"""git renames a file that is in a folder's way."""

_Stages = dict[str, dict[str, str]]
"""For each file in conflict, its objects: "1" the ancestor's, "2" ours and "3" theirs."""


class GitTrials:
    def __init__(self, git: Git, folder: Path, rules_from: Path | None) -> None:
        self._git, self._folder, self._rules_from = git, folder, rules_from
        self._env = {"GIT_OBJECT_DIRECTORY": str(folder / "objects")}
        self._lookers: dict[Path, Looker] = {}
        real = git("rev-parse", "--path-format=absolute", "--git-path", "objects").data
        (folder / "objects" / "info").mkdir(parents=True)
        (folder / "objects" / "info" / "alternates").write_bytes(real)

    def look(self, path: Path, *, filters: bool) -> Look | None:
        if path not in self._lookers:
            folder = Path(tempfile.mkdtemp(dir=self._folder))
            self._lookers[path] = Looker(self._git, path, folder, self._env)
        return self._lookers[path].look(filters=filters)

    def forget(self, path: Path) -> None:
        if looker := self._lookers.pop(path, None):
            shutil.rmtree(looker.folder)

    def size(self) -> int:
        counts = dict(line.split(": ", 1) for line in self._run("count-objects", "-v").lines)
        return int(counts["size"]) << 10

    def commit(self, tree: str, parents: Sequence[str]) -> str:
        return make_commit(self._git, tree, "Covey radar", parents, self._env)

    def independent(self, commits: Sequence[str]) -> list[str]:
        return self._run("merge-base", "--independent", *commits).lines

    def changes(self, old: str, new: str) -> dict[str, Change]:
        return tree_changes(self._git, old, new, self._env)

    def spots(self, change: Change) -> list[Spot]:
        patch = self._patch(change.old[7:], change.new[7:])
        return [
            Spot(int(first), int(first) + max(int(length or 1) - 1, 0), text)
            for first, length, text in _SPOT.findall(patch)
        ]

    def merge(self, ours: str, theirs: str) -> Trial:
        args = ("-c", "merge.conflictStyle=merge", "merge-tree", "--write-tree", "-z", ours, theirs)
        answer = self._git(*args, at=self._rules_from, env=self._env, ok=(0, 1))
        if not answer.fields:  # Status 1 also means a bad revision.
            raise GitError(args, answer.errors)
        fields = iter(answer.fields)
        tree, stages = next(fields), _Stages()
        for entry in takewhile(bool, fields):
            about, _, path = entry.partition("\t")
            stages.setdefault(path, {})[about[-1]] = about.split()[1]
        clashes: dict[str, Clash] = {}
        for kind, paths in _conflicts(fields):
            file, acts = _acts(kind, paths, stages)
            if (file := escaped(file)) in clashes:
                continue
            hunks: tuple[Hunk, ...] = ()
            if len(clashes) < _FILES_WITH_HUNKS and kind == "contents":
                merged = self._run("cat-file", "blob", f"{tree}:{paths[0]}", ok=(0, 128)).data
                if len(merged) <= 2 * MAX_FILE_BYTES:
                    hunks = read_hunks(merged.decode(errors="replace"), ours, theirs)
            elif len(clashes) < _FILES_WITH_HUNKS and kind == "modify/delete":
                hunks = self._lost_edit(stages.get(paths[0], {}))
            clashes[file] = Clash(file, acts, hunks)
        return Trial(tree, tuple(clashes.values()))

    def _lost_edit(self, stages: dict[str, str]) -> tuple[Hunk, ...]:
        """What one side changed in a file that the other deletes."""
        edited = stages.get("2") or stages.get("3")
        found = _SPOT.findall(self._patch(stages["1"], edited)) if edited and "1" in stages else []
        edits = ((int(line), excerpt(text.partition("\n")[2])) for line, _, text in found)
        return tuple(Hunk(line, (e, "") if "2" in stages else ("", e)) for line, e in edits)

    def _patch(self, old: str, new: str) -> str:
        """Empty for a submodule, whose objects are elsewhere."""
        return self._run(*_DIFF, old, new, "--", ok=(0, 128)).data.decode(errors="replace")

    def _run(self, *args: str, ok: Sequence[int] = (0,)) -> Answer:
        return self._git(*args, env=self._env, ok=ok)


def _conflicts(messages: Iterator[str]) -> Iterator[tuple[str, list[str]]]:
    """Each message is a count, that many paths, a type that is never translated, and a sentence."""
    for count in takewhile(str.isdigit, messages):
        *paths, kind, _ = islice(messages, int(count) + 2)
        if kind.startswith("CONFLICT"):
            yield kind.removeprefix("CONFLICT").strip(" ()"), paths


def _acts(kind: str, paths: list[str], stages: _Stages) -> tuple[str, tuple[str, str]]:
    """The file as its authors know it, and what each side does to it."""
    held, first = stages.get(paths[0], {}), escaped(paths[0])

    def sides(holder: str, other: str) -> tuple[str, str]:
        return (holder, other) if "2" in held else (other, holder)

    match kind, paths:
        case "contents" | "binary", _:
            return paths[0], ("changes it",) * 2 if "1" in held else ("adds it",) * 2
        case "modify/delete", _:
            return _ASIDE.sub("", paths[0]), sides("changes it", "deletes it")
        case "rename/delete", [_, old]:
            return old, sides(f"renames it to {first}", "deletes it")
        case "rename/rename", [old, ours, theirs]:
            return old, (f"renames it to {escaped(ours)}", f"renames it to {escaped(theirs)}")
        case "file/directory", [_, path]:
            return path, sides("has a file there", "has a folder there")
        case "directory rename suggested", [_, old]:
            folder = os.path.dirname(first) or "the top"
            return old, sides("adds it", f"moves its folder to {folder}")
    return paths[0], (f"changes it ({kind})",) * 2
