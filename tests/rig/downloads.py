"""What the tests need from package registries, cached so that they can then run offline.

`python -m tests.rig.downloads` fetches all of it.
"""

import fcntl
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path

CACHE = Path(__file__).resolve().parents[2] / ".cache"
AGENTS = CACHE / "agents"
AGENT_PINS: dict[str, str] = json.loads(Path(__file__).with_name("agent_pins.json").read_text())
CLICK_VERSION = "8.5.1"

# These two put their native binary in place from an install script.
NEED_INSTALL_SCRIPTS = ("@anthropic-ai/claude-code", "opencode-ai")


def sdist(name: str, version: str) -> Path:
    """The unpacked source distribution, fetched unless cached. Copy it before changing it."""

    def fetch(scratch: Path) -> Path:
        pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
        download = ["download", "--no-deps", "--no-binary", name, "--dest", str(scratch)]
        subprocess.run([*pip, *download, f"{name}=={version}"], check=True)
        (archive,) = scratch.iterdir()
        with tarfile.open(archive) as tar:
            tar.extraction_filter = getattr(tarfile, "data_filter", None)  # New in 3.11.4.
            tar.extractall(scratch / "unpacked")
        (source,) = (scratch / "unpacked").iterdir()
        return source

    target = _sdist_path(name, version)
    _fill(target, target.is_dir, fetch)
    return target


def click_source() -> Path | None:
    """Click's source tree, or None if it has not been fetched. Never uses the network."""
    source = _sdist_path("click", CLICK_VERSION)
    return source if source.is_dir() else None


def agent_program(name: str) -> Path | None:
    """The pinned `claude`, `codex`, `opencode` or `gemini`, or None if it has not been fetched."""
    program = AGENTS / "node_modules" / ".bin" / name
    return program if _agents_are_current() and program.exists() else None


def install_agents() -> None:
    def fetch(scratch: Path) -> Path:
        project = scratch / "agents"
        project.mkdir()
        manifest = {
            "private": True,
            "dependencies": AGENT_PINS,
            "allowScripts": dict.fromkeys(NEED_INSTALL_SCRIPTS, True),
        }
        (project / "package.json").write_text(json.dumps(manifest, indent=2))
        quietly = ["--no-audit", "--no-fund", "--loglevel=error"]
        subprocess.run(["npm", "install", "--no-package-lock", *quietly], cwd=project, check=True)
        return project

    _fill(AGENTS, _agents_are_current, fetch)


def _sdist_path(name: str, version: str) -> Path:
    return CACHE / "sdists" / f"{name}-{version}"


def _agents_are_current() -> bool:
    manifest = AGENTS / "package.json"
    return manifest.exists() and json.loads(manifest.read_text())["dependencies"] == AGENT_PINS


def _fill(target: Path, is_current: Callable[[], bool], fetch: Callable[[Path], Path]) -> None:
    """Fetch beside the target and rename, so that an interrupted download never looks cached."""
    if is_current():
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.with_name(f"{target.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if is_current():
            return
        with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
            fetched = fetch(Path(scratch))
            if target.exists():
                shutil.rmtree(target)
            fetched.rename(target)


def main() -> None:
    print(f"click {CLICK_VERSION}: {sdist('click', CLICK_VERSION)}")
    if _agents_are_current() or shutil.which("npm"):
        install_agents()
        print(f"agent CLIs: {AGENTS}")
    else:
        print("agent CLIs: npm is not installed, so the tests that run them will be skipped")


if __name__ == "__main__":
    main()
