import json
import os
import shutil
from pathlib import Path

import pytest

from covey.app.provision.caches import MOST_COPIED_BYTES
from tests.rig.project import need


@pytest.fixture
def workspace(project):
    """An npm workspace, installed in the main checkout."""
    project.env["PATH"] += f":{Path(need('node')).parent}:{Path(need('npm')).parent}"
    project.write({".npmrc": "offline=true\naudit=false\nupdate-notifier=false\n"}, project.home)
    project.commit(
        {
            ".gitignore": "node_modules\n",
            "package.json": json.dumps({"name": "root", "workspaces": ["lib"]}),
            "lib/package.json": json.dumps({"name": "lib", "version": "1.0.0"}),
            "lib/index.js": "module.exports = 'good'",
            "test.js": "x = require('lib'); console.log('got', x); process.exit(+(x != 'good'))",
        }
    )
    project.run("npm", "install")
    project.commit({"package-lock.json": (project.path / "package-lock.json").read_text()})
    project.configure(gates={"test": "node test.js"})
    return project


def test_the_first_launch_proposes_setup(workspace):
    assert workspace.covey("start", "a", "b").stderr.count('setup = "npm ci"') == 1
    assert "setup" not in workspace.covey("start", "c").stderr


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({}, "Cannot find module"),
        ({"setup": "npm ci"}, "got bad"),
        ({"cache": ["node_modules"]}, "got bad"),
    ],
)
def test_a_gate_never_resolves_into_another_checkout(workspace, settings, said):
    workspace.configure(worktree=settings)
    workspace.commit({"lib/index.js": "module.exports = 'bad'"}, at=workspace.start("a"))
    env = {"NODE_PATH": str(workspace.path / "node_modules")}
    assert said in workspace.covey("check", "a", code=1, env=env).stdout


def test_links_in_a_cache_lead_into_its_own_checkout(project):
    other, cache = project.start("other"), project.path / "pkg/deps"
    project.write({"pkg/deps/file": "x", "pkg/deps/.bin/x": f"#!/bin/sh\n{cache}/file"})
    links = {
        "relative": "../../a.txt",
        "absolute": project.path / "a.txt",
        "round": "../../../repo/a.txt",
        "sideways": other / "a.txt",
    }
    for name, aim in (links | {"out": "../../../home"}).items():
        (cache / name).symlink_to(aim)
    project.configure(worktree={"cache": ["*/deps/", "absent"]})
    worktree = project.start("a")
    clone = worktree / "pkg/deps"
    assert {(clone / name).resolve() for name in links} == {worktree / "a.txt"}
    assert (clone / "out").resolve() == project.home
    assert f"{clone}/file" in (clone / ".bin/x").read_text()
    (clone / "file").write_text("changed")
    assert (cache / "file").read_text() == "x"
    assert project.git("status", "--porcelain", at=worktree) == ""


@pytest.mark.parametrize("clones", [True, False])
def test_a_large_cache_is_taken_only_where_files_can_be_cloned(project, clones):
    if os.uname().sysname != "Linux":
        pytest.skip("only on Linux is cp found on PATH")
    real = f'shift; exec {shutil.which("cp")} "$@"'
    project.program("cp", real if clones else "exit 1")
    project.write({"target/big": "", ".venv/pyvenv.cfg": ""})
    os.truncate(project.path / "target/big", MOST_COPIED_BYTES + 1)
    project.configure(worktree={"cache": ["target", ".venv"]})
    said = project.covey("start", "a").stderr
    assert "virtualenv" in said
    assert ("cannot clone" in said) != clones
    made = set(os.listdir(project.worktree("a"))) - {".git", "README.md", "a.txt"}
    assert made == ({"target"} if clones else set())
