"""The branch guard: hooks that git runs in one worktree, and only with a worker's environment.

`core.hooksPath` in the environment would hold for every repository that the worker touches, so the
environment holds a conditional include, and the included file sets it. The entry goes where
`git -c` puts its own: with GIT_CONFIG_COUNT, an agent that hides variables named *KEY* from its
commands would make every git call fail.
"""

import os
import re
import shlex
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from covey.adapters.git.command import admin_dir
from covey.store.folder import new_id

_VARIABLE = "GIT_CONFIG_PARAMETERS"
# Without the hooks that receive a push, which never see the pusher's configuration.
_HOOKS = (
    *("applypatch-msg", "pre-applypatch", "post-applypatch", "sendemail-validate"),
    *("pre-commit", "pre-merge-commit", "prepare-commit-msg", "commit-msg", "post-commit"),
    *("pre-rebase", "post-rewrite", "post-checkout", "post-merge", "pre-push", "pre-auto-gc"),
    *("reference-transaction", "post-index-change"),
    *("p4-changelist", "p4-prepare-changelist", "p4-post-changelist", "p4-pre-submit"),
)


class GitGuard:
    def variables(
        self, worktree: Path, branch: str, base: str, env: Mapping[str, str]
    ) -> dict[str, str]:
        admin = admin_dir(worktree).resolve()
        # Workers that share a checkout may have been given different branches.
        folder = admin / "covey" / f"guard-{zlib.crc32(os.fsencode(f'{branch} {base}')):08x}"
        pattern = re.sub(r"[*?\[\\]", r"\\\g<0>", str(admin)).replace("\n", "?")
        entry = f"{_quoted(f'includeIf.gitdir:{pattern}.path')}={_quoted(str(folder / 'config'))}"
        _install(folder, {"branch": branch, "base": base, "entry": entry})
        before = env.get(_VARIABLE, "")
        return {} if entry in before else {_VARIABLE: f"{before} {entry}".lstrip()}


def _quoted(word: str) -> str:
    """In the one way that git reads back."""
    return "'" + word.replace("'", r"'\''") + "'"


def _install(folder: Path, facts: Mapping[str, str]) -> None:
    hooks = folder / "hooks"
    hooks.mkdir(parents=True, exist_ok=True)
    head = "".join(f"{name}={shlex.quote(value)}\n" for name, value in facts.items())
    script = Path(__file__).with_name("guard.sh").read_text(encoding="utf-8")
    # Read-only, so that a hook installer cannot write through one link and replace them all.
    _write(folder / "hook", f"#!/bin/sh\n{head}\n{script}", 0o500)
    for link in (hooks / name for name in _HOOKS):
        if not link.is_symlink():
            link.unlink(missing_ok=True)
            with suppress(FileExistsError):
                link.symlink_to("../hook")
    quoted = re.sub(r'["\\]', r"\\\g<0>", str(hooks)).replace("\n", r"\n")
    # With updateRefs, a rebase would go on to move backup branches, and be refused at its end.
    settings = f'[core]\nhooksPath = "{quoted}"\n[rebase]\nupdateRefs = false\n'
    _write(folder / "config", settings, 0o600)


def _write(path: Path, text: str, mode: int) -> None:
    """In one step, since another worker's git may be reading it."""
    draft = path.with_suffix(f".{new_id()}")
    draft.write_bytes(os.fsencode(text))
    draft.chmod(mode)
    draft.replace(path)
