"""The one place that runs tmux."""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from functools import cached_property

from covey.core.errors import CoveyError

Order = Sequence[str]

_NO_SESSION = re.compile(
    "no server running|error connecting to|server exited|no current target|can't find session"
)


class NoSession(CoveyError):
    """There is no such session, or no server at all."""


def script(*orders: Order) -> str:
    """Commands as the one argument of a hook or a condition. tmux reads quotes as sh does."""
    return " ; ".join(" ".join(map(_quoted, order)) for order in orders)


def _quoted(word: str) -> str:
    # At the start of a bare word, % begins a directive.
    return f"'{word}'" if re.fullmatch(r"%\w+", word) else shlex.quote(word)


class Client:
    def __init__(self, env: Mapping[str, str]) -> None:
        self._env = env

    @cached_property
    def program(self) -> str | None:
        found = shutil.which("tmux", path=self._env.get("PATH"))
        return found and os.path.abspath(found)

    def run(self, server: str | None, *orders: Order, stdin: str = "", harmless: str = "") -> str:
        """Several commands in one call. An error that matches `harmless` is passed over."""
        # tmux takes a final ";" for the end of a command.
        words = [
            word
            for order in orders
            for word in (*(w[:-1] + r"\;" if w.endswith(";") else w for w in order), ";")
        ]
        done = subprocess.run(
            [self.program or "tmux", "-u", *(("-S", server) if server else ()), *words[:-1]],
            input=stdin.encode(),
            capture_output=True,
            env=self._env,
            cwd="/",
            start_new_session=True,
        )
        said = os.fsdecode(done.stderr).strip()
        failed = done.returncode or said.startswith("error ")
        if failed and not (harmless and re.search(harmless, said)):
            kind = NoSession if _NO_SESSION.search(said) else CoveyError
            raise kind(f"tmux {orders[0][0]} failed: {said}")
        return os.fsdecode(done.stdout).removesuffix("\n")

    def attach(self, server: str, target: str) -> None:
        """From a pane of another server too, which tmux refuses while TMUX is set."""
        env = {name: value for name, value in self._env.items() if name != "TMUX"}
        subprocess.run(["tmux", "-S", server, "attach-session", "-t", target], env=env)
