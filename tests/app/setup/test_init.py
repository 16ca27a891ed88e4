import json
import tomllib

import pytest

from tests.rig.project import STUB, Terminal

NODE = {"scripts": {"test": "vitest run", "lint": "eslint --fix ."}, "devDependencies": {"a": "1"}}


def written(project):
    return tomllib.loads((project.path / ".covey/config.toml").read_text())


@pytest.mark.parametrize(
    ("files", "test", "worktree"),
    [
        ({"pyproject.toml": "[tool.pytest]"}, "python3 -m pytest", None),
        (
            {"pyproject.toml": "pytest", "uv.lock": ""},
            "uv run python -m pytest",
            {"setup": "uv sync --frozen"},
        ),
        (
            {"package.json": "\ufeff" + json.dumps(NODE), "package-lock.json": ""},
            "npm run test",
            {"setup": "npm ci"},
        ),
        (
            {"pyproject.toml": '[project.optional-dependencies]\ndev = ["pytest"]', "uv.lock": ""},
            "uv run python -m pytest",
            {"setup": "uv sync --frozen --extra dev"},
        ),
        (
            {"requirements.txt": "pytest", "venv/bin/python": ""},
            '"$COVEY_MAIN/venv/bin/python" -m pytest',
            None,
        ),
        ({"Cargo.toml": ""}, "cargo test", {"cache": ["target"]}),
        ({"Cargo.toml": "", "go.mod": ""}, ["cargo test", "go test ./..."], {"cache": ["target"]}),
        ({"Makefile": "X := 1\r\ntest: all\r\n"}, "make test", None),
    ],
)
def test_it_proposes_what_the_projects_own_files_say(project, files, test, worktree):
    project.commit(files)
    project.covey("init", code=2)
    project.covey("init", "--yes")
    assert (written(project)["gates"], written(project).get("worktree")) == (
        {"test": test},
        worktree,
    )
    assert "nothing new" in project.covey("trust").stdout


def test_run_again_it_only_adds_and_trusts_only_that(project):
    project.commit({"Cargo.toml": "", ".gitignore": ".env*\n", "openspec/changes/x/tasks.md": ""})
    mine = '# Mine\r\n[gates]\r\ntest = "cargo nextest run"  # faster\r\n'
    project.write({".covey/config.toml": mine, ".env": "A=1", ".env.example": ""})
    done = project.covey("init", "--yes")
    text = (project.path / ".covey/config.toml").read_bytes().decode()
    assert text.startswith(mine) and "worktree.env.copy" in done.stdout
    assert (written(project)["worktree"]["env"], written(project)["specs"]["type"]) == (
        {"copy": [".env"]},
        "openspec",
    )
    assert project.covey("start", "a", code=2).stderr.splitlines()[0].endswith(": gates.test")
    assert "has all" in project.covey("init").stdout


def test_the_first_start_on_a_terminal_makes_the_proposal_and_goes_on(project):
    project.commit({"Makefile": "test:\n\ttrue\n"})
    project.configure(agents={"second": STUB})
    terminal = Terminal(project, "covey start a b --no-attach")
    assert 'gates.test = "make test"' in terminal.shows("(yes, no, edit)")
    terminal.press("e", "Enter")
    terminal.shows("[make test]")
    terminal.press("make -s test", "Enter")
    terminal.shows("[exit 0]")
    assert written(project) == {"gates": {"test": "make -s test"}} and len(project.tasks()) == 2


def test_another_tools_config_is_offered_first_and_outranks_the_proposal(project):
    theirs = '[supervisor]\ntest_command = "just check"\n'
    project.commit({"Makefile": "test:\n\ttrue\n", ".git-paw/config.toml": theirs})
    terminal = Terminal(project, "covey init")
    terminal.shows("Import it?")
    terminal.press("Enter")
    terminal.shows("[exit 0]")
    assert written(project)["gates"] == {"test": "just check"}
