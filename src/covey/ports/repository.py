"""A git repository, as four narrow views. Commits are full hashes; branches are short names."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    from covey.core.checkouts.turns import Saved
    from covey.ports.trials import Trials


class Place(NamedTuple):
    common_dir: Path
    main: Path | None
    """The main checkout; None in a bare layout."""

    @property
    def home(self) -> Path:
        """The folder that a person would call the project."""
        hidden = self.common_dir.name.startswith(".")
        return self.main or (self.common_dir.parent if hidden else self.common_dir)

    @property
    def name(self) -> str:
        return self.home.name.removesuffix(".git")


class Checkout(NamedTuple):
    path: Path
    branch: str | None
    rebasing: bool = False
    """Detached for now, in a rebase of `branch`."""


class Edits(NamedTuple):
    changed: tuple[str, ...]
    """Paths that differ from HEAD: edited, staged, deleted or untracked."""
    ignored: tuple[str, ...]
    nested: tuple[str, ...]
    """Repositories in it, submodules too, that hold work which is nowhere else."""


class Merged(NamedTuple):
    tree: str
    conflicts: tuple[str, ...]


class History(Protocol):
    """Refs and commits. Nothing here touches a checkout."""

    def head(self, branch: str) -> str | None: ...

    def heads(self, prefix: str = "refs/heads/") -> dict[str, str]:
        """Every ref under `prefix`, by the rest of its name."""

    def resolve(self, revision: str) -> str | None: ...

    def default_branch(self) -> str | None:
        """The remote's HEAD branch, else the one that the main checkout has out."""

    def setting(self, key: str) -> str | None:
        """A value of the user's git config."""

    def check_identity(self) -> None:
        """Fails if git could not make a commit for want of a name and an address."""

    def commits(self, base: str, head: str) -> dict[str, list[str]]:
        """The commits of `head` that `base` lacks, newest first, each with its parents."""

    def contains(self, head: str, commit: str) -> bool: ...

    def branches_containing(self, commits: Collection[str]) -> list[str]: ...

    def made_on(self, branch: str) -> set[str]:
        """The commits that were written on this branch, as far as its reflog remembers."""

    def changed_paths(self, base: str, head: str) -> list[str]:
        """What `head` changed since it left `base`."""

    def differing(self, one: str, other: str) -> list[str]:
        """The paths in which two commits differ, however they are related."""

    def diff(self, base: str, revision: str, *, stat: bool) -> Iterator[str]:
        """The lines of the same change. `revision` may be a snapshot."""

    def read(self, revision: str, path: str) -> bytes | None: ...

    def files_named(self, commit: str, names: Collection[str]) -> list[str]:
        """`<blob> <path>` of each file, at any depth, that has one of these names."""

    def with_markers(self, commit: str, paths: Collection[str]) -> list[str]:
        """Those of `paths` that hold conflict markers."""

    def dangling_links(self, base: str, head: str) -> list[str]:
        """Pointers to nested repositories that `head` adds and its .gitmodules does not list."""

    def set_refs(self, refs: Mapping[str, str | None]) -> None:
        """Point or, with None, delete refs, all or none."""

    def delete_branch(self, branch: str, head: str) -> None:
        """Only while it is still at `head`."""


class Worktrees(Protocol):
    """Checkouts, from their making to the trash."""

    def all(self) -> list[Checkout]: ...

    def is_sound(self, path: Path) -> bool:
        """Whether the folder is there and is a checkout of this repository."""

    def create(self, path: Path, branch: str, *, start: str | None, hook: bool = True) -> None:
        """Check `branch` out as `git worktree add` would. With `start`, make the branch there."""

    def reset(self, path: Path, commit: str, keep: Collection[str]) -> None:
        """Make `path` a detached checkout of `commit` in which only `keep` is left over."""

    def altered(self, path: Path, commit: str) -> list[str]:
        """The tracked files of `path` that differ from `commit`."""

    def untracked(self, path: Path) -> list[str]:
        """Ignored paths too; a folder that holds nothing tracked is named once."""

    def discard(self, path: Path) -> None:
        """Delete a checkout, or what there is of it, for good."""

    def to_trash(self, path: Path, trash: Path) -> None:
        """Move it whole and free its branch. Repeatable, as is the way back."""

    def from_trash(self, trash: Path, path: Path, branch: str | None) -> None: ...

    def relink(self, path: Path) -> None:
        """Mend a checkout's links to the repository, after either has moved."""

    def exclude(self, patterns: Sequence[str], drop: Collection[str] = ()) -> None:
        """Keep these too out of `git status` in every checkout, and `drop` no longer."""


class Work(Protocol):
    """What is in a worktree and not yet on its branch."""

    def edits(self, path: Path) -> Edits:
        """Sees through settings that hide changes, and takes none of the worktree's locks."""

    def hide(self, path: Path, name: str) -> bool:
        """Covey has just rewritten this file. If it is tracked, git is not to see the change.

        Nor do `edits` and `snapshot`, until somebody changes it again. False if it is untracked.
        """

    def position(self, path: Path) -> tuple[str, str | None]:
        """HEAD's commit, and its branch unless it is detached."""

    def snapshot(self, path: Path) -> str:
        """A commit of tracked and untracked files, whose first parent is HEAD."""

    def apply(self, path: Path, snapshot: str) -> None:
        """Put a snapshot's files and index into a fresh checkout.

        If that is not at the snapshot's first parent, it is detached there first.
        """

    def unfinished(self, path: Path) -> str | None:
        """What git is in the middle of there, such as "a merge"."""

    def save(self, path: Path, like: "Saved") -> "Saved":
        """Makes a snapshot only if the worktree differs both from `like` and from its HEAD."""

    def put_back(self, path: Path, now: "Saved", then: "Saved", keep: Collection[str]) -> None:
        """Take files, index and branch from `now`, which they must be, to `then`.

        The paths in `keep` stay as they are, as do nested repositories and what `then` ignores.
        """

    def trials(self, folder: Path, rules_from: Path | None) -> "Trials":
        """They write only to `folder`, and merge with the attributes of checkout `rules_from`."""

    def commit_all(self, path: Path, message: str) -> None:
        """Commit whatever there is, as the user, through their hooks."""

    def rebase(self, path: Path, onto: str) -> str | None:
        """All or nothing. Returns why it was nothing."""

    def abort_rebase(self, path: Path) -> None: ...

    def move_to(self, path: Path, commit: str) -> None:
        """Put a clean worktree, and its branch, at another commit."""

    def start_merge(self, path: Path, commit: str, message: str) -> list[str]:
        """Merge into the worktree's branch. Returns the files left in conflict."""


class Base(Protocol):
    """Building what the base could become, and moving it there."""

    def merge(self, ours: str, theirs: str, *, rules_from: Path | None = None) -> Merged:
        """Merge in memory, with the attributes and drivers of the checkout `rules_from`."""

    def commit(self, tree: str, parents: Sequence[str], message: str) -> str:
        """Signed, if the user signs commits."""

    def advance(self, branch: str, old: str, new: str, why: str) -> bool:
        """Move the branch and any checkout of it, unless it has left `old`.

        Raises InTheWay, and changes nothing, if that would touch a person's edits.
        """

    def resume(self, branch: str, old: str, new: str) -> None:
        """Finish an `advance` that was cut short, if it had got as far as the checkout's files."""
