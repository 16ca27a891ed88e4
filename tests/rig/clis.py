"""Points the real agent CLIs at the scripted model, with no command-line flag."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.rig.downloads import agent_program
from tests.rig.model import ScriptedModel
from tests.rig.offline import is_offline
from tests.rig.script import Json

DUMMY_KEY = "dummy"


def wire_up(name: str, home: Path, model: ScriptedModel, repo: Path | None) -> dict[str, str]:
    """Configure a CLI in a scratch home and return the variables it needs besides HOME.

    PATH is complete: `home/bin`, which gains the CLI and node, then the system's directories.
    It trusts `repo`, if there is one.
    Several CLIs can share a home. Skips the test if the CLI cannot run, or not safely.
    """
    configure = CLIS[name]
    if sys.platform == "linux" and not is_offline():
        pytest.skip(f"{name} runs only in a network namespace, which this system does not grant")
    program = agent_program(name)
    if program is None:
        pytest.skip(f"{name} is not installed; run `python -m tests.rig.downloads`")
    node = shutil.which("node")
    if node is None:
        pytest.skip("node is not installed")
    _link(home / "bin" / name, program)
    _link(home / "bin" / "node", Path(node))
    return {"PATH": _search_path(home), **configure(home, model.url, repo and repo.resolve())}


def _claude(home: Path, url: str, repo: Path | None) -> dict[str, str]:
    projects = {str(repo): {"hasTrustDialogAccepted": True}} if repo else {}
    _write_json(home / ".claude.json", {"hasCompletedOnboarding": True, "projects": projects})
    _write_json(home / ".claude/settings.json", {"skipDangerousModePermissionPrompt": True})
    return {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_AUTH_TOKEN": DUMMY_KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_MAX_RETRIES": "0",
        "IS_SANDBOX": "1",  # Without it, root may not bypass permissions.
        "XDG_RUNTIME_DIR": str(home),
    }


CODEX_CONFIG = """\
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
features.daemon_auto_start = false
# Otherwise its sandbox would allow all that a test has.
sandbox_workspace_write = {{ exclude_slash_tmp = true, exclude_tmpdir_env_var = true }}

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "SCRIPTED_MODEL_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"""


def _codex(home: Path, url: str, repo: Path | None) -> dict[str, str]:
    quoted_repo = json.dumps(str(repo), ensure_ascii=False)
    trust = f'[projects.{quoted_repo}]\ntrust_level = "trusted"\n' if repo else ""
    _write(home / ".codex/config.toml", CODEX_CONFIG.format(url=url) + trust)
    return {"SCRIPTED_MODEL_KEY": DUMMY_KEY}


def _opencode(home: Path, url: str, repo: Path | None) -> dict[str, str]:
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": DUMMY_KEY},
        "models": {"model": {}, "other": {}},
    }
    config = {"model": "scripted/model", "provider": {"scripted": provider}}
    _write_json(home / ".config/opencode/opencode.json", config)
    return {
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "npm_config_fetch_retries": "0",  # With a plugin, startup waits for an npm install.
    }


def _gemini(home: Path, url: str, repo: Path | None) -> dict[str, str]:
    settings = {
        "general": {"enableAutoUpdate": False, "maxAttempts": 1},
        "model": {"name": "gemini-2.5-pro"},  # The default routes, retries and falls back.
        "privacy": {"usageStatisticsEnabled": False},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
    }
    _write_json(home / ".gemini/settings.json", settings)
    return {
        "GEMINI_API_KEY": DUMMY_KEY,
        "GOOGLE_GEMINI_BASE_URL": url,
        **({"GEMINI_CLI_TRUST_WORKSPACE": "true"} if repo else {}),
    }


CLIS = {"claude": _claude, "codex": _codex, "opencode": _opencode, "gemini": _gemini}


def _search_path(home: Path) -> str:
    tools = [os.path.dirname(path) for path in map(shutil.which, ("git", "tmux")) if path]
    return os.pathsep.join(dict.fromkeys([str(home / "bin"), *tools, "/usr/bin", "/bin"]))


def _link(link: Path, target: Path) -> None:
    link.parent.mkdir(parents=True, exist_ok=True)
    if not link.exists():
        link.symlink_to(target)


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def _write_json(path: Path, content: Json) -> None:
    _write(path, json.dumps(content))
