"""`{worktree_id}` and `{worktree_path}` in a shell command, where a path has to stay text."""

import re
import shlex

PATH_VARIABLE = "COVEY_WORKTREE"
_PATH = "{worktree_path}"
# One word both inside double quotes and outside them.
_REFERENCE = f'${{{PATH_VARIABLE}+"${PATH_VARIABLE}"}}'
_TOKEN = re.compile(rf"{re.escape(_PATH)}|\$\(|.", re.S)
_CLOSERS = {"'": "'", '"': '"', "`": "`", "$(": ")", "(": ")", "#": "\n"}
_OPENERS_WITHIN = {"'": (), "#": (), '"': ("$(", "`")}


def hook_command(template: str, slug: str, path: str) -> str:
    """A path that the shell would read as more than text comes from PATH_VARIABLE instead."""
    template = template.replace("{worktree_id}", slug)
    if shlex.quote(path) == path:
        return template.replace(_PATH, path)
    command, opened, escaping = "", [""], False
    for token in _TOKEN.findall(template):
        inside = opened[-1]
        if escaping:
            escaping = False
        elif token == _PATH:
            token = f"'{_REFERENCE}'" if inside == "'" else _REFERENCE
        elif token == "\\":
            escaping = inside not in ("'", "#")
        elif token == _CLOSERS.get(inside):
            opened.pop()
        elif token in _OPENERS_WITHIN.get(inside, _CLOSERS):
            opened += [] if token == "#" and command[-1:].strip() else [token]
        command += token
    return command
