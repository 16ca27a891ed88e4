"""The folder that holds a repository's specs."""

from pathlib import Path
from typing import NamedTuple

from covey.specs.document import MAX_BYTES, Document
from covey.specs.model import Unreadable


class Folder(NamedTuple):
    root: Path
    """The checkout, resolved. All paths are relative to it."""
    path: str

    def find(self, pattern: str, under: str | None = None) -> list[str]:
        start = self.root / (under or self.path)
        found = (path for path in start.glob(pattern) if not path.name.startswith("."))
        return sorted(path.relative_to(self.root).as_posix() for path in found)

    def subfolders(self) -> list[str]:
        return [path for path in self.find("*") if (self.root / path).is_dir()]

    def has(self, path: str) -> bool:
        return (self.root / path).exists()

    def read(self, path: str) -> Document:
        file = self.root / path
        # A link could put any of the user's files into a prompt, and cannot be marked done.
        if file.resolve() != file or not file.is_file():
            raise Unreadable(path, 1, "it must be a regular file, and not behind a link")
        try:
            with file.open("rb") as stream:
                return Document(path, stream.read(MAX_BYTES + 1))
        except OSError as error:
            raise Unreadable(path, 1, f"it cannot be read: {error.strerror}") from None

    def read_all(self, under: str, *patterns: str) -> list[Document]:
        return [self.read(path) for pattern in patterns for path in self.find(pattern, under)]
