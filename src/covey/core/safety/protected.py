"""Paths whose change always needs a person: those that decide what is checked, or run unasked."""

import posixpath
import re
from collections.abc import Callable, Iterable

from wcmatch import glob

from covey.core.config.schema import Config

ALWAYS = (
    *(".covey/", ".agents/skills/covey-*/", ".gitmodules", "**/.gitattributes"),
    *(".github/", ".gitlab-ci.yml", ".gitlab/", ".circleci/", ".buildkite/", ".ci/", ".forgejo/"),
    *(".gitea/", ".woodpecker/", ".woodpecker.yml", ".drone.yml", ".travis.yml", "Jenkinsfile"),
    *("azure-pipelines.yml", "bitbucket-pipelines.yml"),
    *(".husky/", ".githooks/", ".pre-commit-config.yaml", "{,.}lefthook{,-local}.y{,a}ml"),
    *(".claude/settings{,.local}.json", ".mcp.json", ".codex/", ".gemini/settings.json"),
    *(".cursor/{hooks,mcp}.json", "opencode.json{,c}", ".opencode/"),
)
RUNNER_FILES = {
    "make": ("Makefile", "makefile", "GNUmakefile"),
    "just": ("justfile", "Justfile", ".justfile"),
    "task": ("Taskfile.yml", "Taskfile.yaml"),
    "rake": ("Rakefile",),
    "tox": ("tox.ini", "tox.toml"),
    "nox": ("noxfile.py",),
}
"""A gate that names one of these programs runs what these files say."""
_NODE_RUNNERS = {"npm", "pnpm", "yarn", "bun"}
_FLAGS = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE | glob.IGNORECASE


def protected(
    changed: Iterable[str],
    config: Config,
    hooks_path: str | None = None,
    scripts_changed: Callable[[str], bool] = lambda path: True,
) -> list[str]:
    """Those of the `changed` paths that are protected. Of a package.json, only its scripts are."""
    hooks = config.worktree.hooks
    commands = [command for _, command in config.gate_commands] + [
        *(runner.run for runner in config.spec_tests.values()),
        config.worktree.setup or "",
        hooks.on_create or "",
        hooks.on_remove or "",
    ]
    named = {posixpath.normpath(word) for text in commands for word in _words(text)}
    named.update(file for word in list(named) for file in RUNNER_FILES.get(word, ()))
    folders = {"", *(f"{word}/" for word in named)}  # As in `cd sub && sh check.sh`.
    scripts = {folder + word for folder in folders for word in named}
    patterns = [*ALWAYS, *config.gates.protected, *filter(None, [hooks_path])]
    roots = [posixpath.normpath(pattern.lstrip("/")) for pattern in patterns]
    matcher = glob.compile([*roots, *(f"{root}/**" for root in roots)], flags=_FLAGS)

    def has_new_scripts(path: str) -> bool:
        run_by_a_gate = posixpath.basename(path) == "package.json" and named & _NODE_RUNNERS
        return bool(run_by_a_gate) and scripts_changed(path)

    return [
        path for path in changed if path in scripts or matcher.match(path) or has_new_scripts(path)
    ]


def _words(command: str) -> list[str]:
    quoted = [found[1] for found in re.findall(r"(['\"])(.+?)\1", command)]
    return [*quoted, *re.findall(r"[^\s'\"=;&|<>()`]+", command)]
