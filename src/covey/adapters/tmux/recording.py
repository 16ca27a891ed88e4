"""A pane's log: numbered files that `record.sh` writes, and of which it deletes the oldest."""

import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


class PaneLog:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._part = self._offset = 0

    def begin(self, most_bytes: int) -> str:
        """Returns the command for `pipe-pane`."""
        self._folder.mkdir(0o700, exist_ok=True)
        recorder = Path(__file__).with_name("record.sh")
        command = shlex.join(map(str, ("/bin/sh", recorder, self._folder, most_bytes)))
        # tmux expands it as a time and as a format, and leaves a run of # alone before a [.
        literal = command.replace("%", "%%").replace("#[", "#''[").replace("#", "##")
        return f"exec {literal} #{{pane_tty}}"

    def exists(self) -> bool:
        return self._folder.is_dir()

    def read(self) -> Iterator[bytes | None]:
        parts = sorted(int(path.suffix[1:]) for path in self._folder.glob("pane.*"))
        for part in (part for part in parts if part >= self._part):
            with suppress(FileNotFoundError), open(self._folder / f"pane.{part}", "rb") as file:
                if part > self._part + bool(self._offset):
                    yield None
                file.seek(self._offset if part == self._part else 0)
                data = file.read()
                self._part, self._offset = part, file.tell()
                yield data
