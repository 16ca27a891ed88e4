"""The one place that runs git."""

import os
import re
import shutil
import subprocess
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from covey.core.errors import CoveyError, UsageError
from covey.core.launch import GIT_MARKERS

NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")
_PATHSPEC_MODES = {f"GIT_{mode}_PATHSPECS" for mode in ("LITERAL", "GLOB", "NOGLOB", "ICASE")}


class GitError(CoveyError):
    def __init__(self, args: Iterable[str | Path], said: str) -> None:
        words = (word for word in map(str, args) if not word.startswith("-") and "=" not in word)
        full = "No space left on device" in said
        super().__init__(
            f"git {next(words, '')} failed: {said.strip()}",
            "the disk is full; `covey gc` frees what Covey holds" if full else "",
        )


class Answer(NamedTuple):
    status: int
    data: bytes
    errors: str

    @property
    def text(self) -> str:
        return os.fsdecode(self.data).removesuffix("\n")

    @property
    def lines(self) -> list[str]:
        return [line for line in self.text.split("\n") if line]

    @property
    def fields(self) -> list[str]:
        """The output of `-z`."""
        return os.fsdecode(self.data).split("\0")[:-1]


def nul_joined(paths: Iterable[str]) -> str:
    return "".join(f"{path}\0" for path in paths)


def quoted_lines(paths: Iterable[str]) -> str:
    """For the commands that have no `-z`."""
    octal = (re.sub(r'[\x00-\x1f"\\]', lambda found: f"\\{ord(found[0]):03o}", p) for p in paths)
    return "".join(f'"{path}"\n' for path in octal)


class Git:
    def __init__(self, cwd: Path, env: Mapping[str, str]) -> None:
        self.cwd = cwd
        self._env = {k: v for k, v in env.items() if k not in GIT_MARKERS | _PATHSPEC_MODES}
        program = shutil.which("git", path=env.get("PATH"))
        if program is None:
            raise UsageError("git is not installed", "install git 2.38 or newer")
        self._program = program

    def __call__(
        self,
        *args: str | Path,
        at: Path | None = None,
        stdin: str = "",
        env: Mapping[str, str] | None = None,
        ok: Collection[int] = (0,),
        attended: bool = False,
    ) -> Answer:
        """Run git in the checkout `at`, or else where no checkout is needed."""
        with self.spawn(*args, at=at, env=env, attended=attended) as process:
            data, errors = process.communicate(os.fsencode(stdin))
        answer = Answer(process.returncode, data, errors.decode(errors="replace"))
        if answer.status not in ok:
            raise GitError(args, answer.errors or answer.text)
        return answer

    def spawn(
        self,
        *args: str | Path,
        at: Path | None = None,
        env: Mapping[str, str] | None = None,
        attended: bool = False,
    ) -> subprocess.Popen[bytes]:
        """Only an `attended` git can ask for a passphrase. Others are safe from a Ctrl-C."""
        # Without its .git, a child worktree would pass for a folder of the main checkout.
        if at is not None and not os.path.lexists(at / ".git"):
            raise CoveyError(f"{at} is no longer a git checkout", "`covey start` rebuilds it")
        return subprocess.Popen(
            [self._program, *args],
            cwd=at or self.cwd,
            env={**self._env, "GIT_OPTIONAL_LOCKS": "0", **(env or {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=not attended,
        )


def admin_dir(checkout: Path) -> Path:
    """Where git keeps this checkout's HEAD and index."""
    link = checkout / ".git"
    if link.is_dir():
        return link
    return (
        checkout / os.fsdecode(link.read_bytes()).removeprefix("gitdir: ").rstrip("\n")
    ).resolve()
