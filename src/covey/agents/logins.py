"""How to tell that a CLI is logged in, without asking a model. Keyed by dialect."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple


class Trace(NamedTuple):
    """A file that a login leaves."""

    variable: str
    folder: str
    """Under the home folder, unless `variable` names another."""
    file: str
    pattern: str = r"\S"

    def found(self, env: Mapping[str, str]) -> bool:
        home = Path(env.get("HOME") or Path.home())
        path = Path(env.get(self.variable) or home / self.folder, self.file)
        return path.is_file() and bool(re.search(self.pattern, path.read_text(errors="replace")))


class Login(NamedTuple):
    remedy: str
    """With {program}."""
    args: tuple[str, ...] = ()
    """They make it say. Its answer is never shown, since it may hold part of a key."""
    out: str = r"(?i)not (logged in|authenticated)"
    variables: tuple[str, ...] = ()
    traces: tuple[Trace, ...] = ()
    conclusive: bool = False
    """Without any of its variables and traces, it is logged out."""

    def evidence(self, env: Mapping[str, str]) -> str | None:
        """Of a key or a provider that its own answer would overlook."""
        if name := next((name for name in self.variables if env.get(name)), None):
            return f"has a key in {name}"
        return next((f"is set up in its {t.file}" for t in self.traces if t.found(env)), None)


LOGINS = {
    "claude": Login("run `{program} auth login`", ("auth", "status"), r'"loggedIn":\s*false'),
    "codex": Login(
        "run `{program} login`",
        ("login", "status"),
        variables=("CODEX_API_KEY",),
        traces=(
            Trace(
                "CODEX_HOME", ".codex", "config.toml", r"(?m)^\s*model_provider\s*=(?!\W*openai\W)"
            ),
        ),
    ),
    "cursor": Login("run `{program} login`", ("status",), variables=("CURSOR_API_KEY",)),
    "gemini": Login(
        "run `{program}` once and sign in, or set GEMINI_API_KEY",
        variables=("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_CLOUD_PROJECT"),
        traces=(
            Trace("GEMINI_CLI_HOME", "", ".gemini/settings.json", "selected(Auth)?Type"),
            Trace("GEMINI_CLI_HOME", "", ".gemini/.env"),
        ),
        conclusive=True,
    ),
    "opencode": Login(
        "run `{program} auth login`",
        traces=(Trace("XDG_DATA_HOME", ".local/share", "opencode/auth.json", '"type"'),),
    ),
    "copilot": Login("run `{program} login`", variables=("COPILOT_GITHUB_TOKEN",)),
}
