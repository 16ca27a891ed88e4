"""The bare repositories that runs clone. Each is built once, in the shared scratch folder."""

import json
import shutil
from functools import cache
from pathlib import Path

from bench.lab import SCRIPTS, Lab, open_lab, write
from bench.scenario import Unavailable
from tests.rig.downloads import sdist

DJANGO_VERSION = "5.2.7"
NPM_PACKAGES = 20


@cache
def django(scratch: Path) -> Path:
    """About 6,900 files."""
    source = sdist("django", DJANGO_VERSION)
    with open_lab() as lab:
        shutil.copytree(source, lab.repo, dirs_exist_ok=True)
        return publish(lab, scratch / "django.git")


@cache
def npm_workspace(scratch: Path) -> Path:
    """Packages that depend only on each other, so that `npm ci` needs no network."""
    if not shutil.which("npm"):
        raise Unavailable("npm is not on the PATH")
    with open_lab() as lab:
        manifest = {"name": "lab", "private": True, "workspaces": ["packages/*"]}
        write(lab.repo / "package.json", json.dumps(manifest))
        write(lab.repo / ".gitignore", "node_modules/\n")
        write(lab.repo / ".npmrc", "offline=true\naudit=false\nfund=false\nupdate-notifier=false\n")
        for number in range(NPM_PACKAGES):
            name = f"part-{number}"
            needs = {f"part-{number - 1}": "1.0.0"} if number else {}
            manifest = {"name": name, "version": "1.0.0", "dependencies": needs}
            write(lab.repo / "packages" / name / "package.json", json.dumps(manifest))
            write(lab.repo / "packages" / name / "index.js", f"module.exports = {number};\n")
        lab.run("npm", "install", "--package-lock-only")
        return publish(lab, scratch / "npm.git")


@cache
def slow_tests(scratch: Path) -> Path:
    """Holds only `test.sh`, which takes 2 s and counts its runs."""
    with open_lab() as lab:
        shutil.copy(SCRIPTS / "test.sh", lab.repo)
        return publish(lab, scratch / "slow-tests.git")


def count_test_runs(lab: Lab) -> int:
    counter = lab.home / "test-runs"
    return len(counter.read_text().splitlines()) if counter.exists() else 0


def publish(lab: Lab, bare: Path) -> Path:
    lab.run("git", "init")
    lab.run("git", "add", "--force", ".")
    # Thousands of loose objects would set off a repack in the background, under the clone.
    lab.run("git", "-c", "gc.auto=0", "-c", "maintenance.auto=false", "commit", "-qm", "Start")
    lab.run("git", "clone", "--bare", "--no-local", ".", bare)
    return bare
