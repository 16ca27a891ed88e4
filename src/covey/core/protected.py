"""Paths whose change always needs a person: those that decide what is checked, or run unasked."""

import posixpath
import re
from collections.abc import Iterable

from wcmatch import glob

from covey.core.config.schema import Config

ALWAYS = (
    *(".covey/", ".gitmodules", "**/.gitattributes"),
    *(".github/", ".gitlab-ci.yml", ".gitlab/", ".circleci/", ".buildkite/", ".ci/", ".forgejo/"),
    *(".gitea/", ".woodpecker/", ".woodpecker.yml", ".drone.yml", ".travis.yml", "Jenkinsfile"),
    *("azure-pipelines.yml", "bitbucket-pipelines.yml"),
    *(".husky/", ".githooks/", ".pre-commit-config.yaml", "{,.}lefthook{,-local}.y{,a}ml"),
    *(".claude/settings{,.local}.json", ".mcp.json", ".codex/", ".gemini/settings.json"),
    *(".cursor/{hooks,mcp}.json", "opencode.json{,c}", ".opencode/"),
)
_FLAGS = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE | glob.IGNORECASE


def protected(changed: Iterable[str], config: Config, hooks_path: str | None = None) -> list[str]:
    """Those of the `changed` paths that are protected."""
    commands = [command for _, command in config.gates.commands] + [config.worktree.setup or ""]
    named = {posixpath.normpath(word) for text in commands for word in _words(text)}
    patterns = [*ALWAYS, *config.gates.protected, *filter(None, [hooks_path])]
    roots = [posixpath.normpath(pattern.lstrip("/")) for pattern in patterns]
    matcher = glob.compile([*roots, *(f"{root}/**" for root in roots)], flags=_FLAGS)
    return [path for path in changed if path in named or matcher.match(path)]


def _words(command: str) -> list[str]:
    quoted = [found[1] for found in re.findall(r"(['\"])(.+?)\1", command)]
    return [*quoted, *re.findall(r"[^\s'\"=;&|<>()`]+", command)]
