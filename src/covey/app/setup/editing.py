"""Changing a person's settings file: whole or not at all, and one writer at a time."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from covey.agents.catalog import builtin
from covey.app.setup.documents import Document, Json, Toml
from covey.core.config.reading import Layer, combine, parse
from covey.store.folder import xdg
from covey.store.locks import Lock


def read_document(path: Path) -> Document:
    """Empty if there is no such file."""
    kind = Toml if path.suffix == ".toml" else Json
    return kind(str(path), path.read_bytes() if path.exists() else b"")


@contextmanager
def editing(env: Mapping[str, str], path: Path) -> Iterator[Document]:
    """Written at the end of the block, if it changed and nothing was raised."""
    state = xdg(env, "XDG_STATE_HOME", ".local/state")
    state.mkdir(0o700, parents=True, exist_ok=True)
    with Lock(state / "editing.lock").hold():
        document = read_document(path)
        before = document.text
        yield document
        if document.text != before:
            _replace(Path(os.path.realpath(path)), document.encode())


@contextmanager
def editing_config(
    env: Mapping[str, str], path: Path, below: Sequence[Layer] = ()
) -> Iterator[Document]:
    """One of Covey's own files, which is written only if it is valid over the layers `below`."""
    with editing(env, path) as document:
        yield document
        draft = parse(document.origin, document.encode())
        # Without its text, so that no error names a line that was never written.
        combine([builtin(), *below, Layer(draft.origin, draft.values)])


def _replace(path: Path, data: bytes) -> None:
    """A new file is private. One that is there keeps its mode."""
    if path.exists() and not os.access(path, os.W_OK):  # A rename would not ask.
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(prefix=f".{path.name}.", dir=path.parent)
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        if path.exists():
            shutil.copymode(path, draft)
        os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)
