import json
import tomllib
from pathlib import Path

import pytest
from jsonschema import Draft7Validator

from covey.agents.catalog import builtin
from covey.app.setup.settings import meanings, reference
from covey.core.config.reference import entries
from tests.rig.project import Terminal, need

ROOT = Path(__file__).parents[3]


def shown(project, key):
    (row,) = project.json("config", "show", key)["settings"]
    return row["value"], row["origin"]


def test_show_gives_each_value_with_its_origin_and_hides_variables(project):
    project.write({".covey/config.toml": '[go]\njobs = 2\n[agents.stub.env]\nKEY = "secret"\n'})
    assert shown(project, "go.jobs") == (2, str(project.path / ".covey/config.toml"))
    assert shown(project, "default_agent")[1].startswith(str(project.home))
    assert shown(project, "go.timeout") == ("1h", "default")
    listing = project.covey("config", "show").stdout
    assert "secret" not in listing and "not trusted" in listing
    assert "did you mean go.jobs?" in project.covey("config", "show", "go.job", code=2).stderr
    assert "default_agent" in project.covey("config", "show", at=project.home).stdout


@pytest.mark.parametrize(
    ("key", "typed", "value"),
    [
        ("gates.test", "true", "true"),
        ("gates.lint", '["a", "b"]', ["a", "b"]),
        ("gates.keep", "target", ["target"]),
        ("go.jobs", "8", 8),
        ("go.timeout", "90m", "90m"),
        ("mouse", "false", False),
        ('agents."v1.2".command', "7", "7"),
    ],
)
def test_set_takes_a_value_by_its_type_keeps_the_layout_and_needs_no_second_asking(
    project, key, typed, value
):
    project.write({".covey/config.toml": "# Ours\n[go]\nfix_rounds = 1  # enough\n"})
    project.covey("config", "set", key, typed)
    assert "# Ours\n" in (text := (project.path / ".covey/config.toml").read_text())
    assert "fix_rounds = 1  # enough\n" in text
    rows = [
        row
        for row in project.json("config", "show")["settings"]
        if row["origin"].endswith("repo/.covey/config.toml")
    ]
    assert value in [row["value"] for row in rows] and all(row["trusted"] for row in rows)


def test_set_refuses_a_mistake_and_can_mend_one(project):
    assert "did you mean test?" in project.covey("config", "set", "gates.tests", "x", code=2).stderr
    project.covey("config", "set", "go.jobs", "many", code=2)
    assert not (project.path / ".covey/config.toml").exists()
    project.write({".covey/config.toml": "[go]\njob = 1\n"})
    project.covey("config", "set", "go.job", "--unset")
    assert shown(project, "go.jobs") == (4, "default")


def test_every_setting_has_its_meaning_and_the_manual_is_current():
    assert set(meanings()) == {each.key for each in entries()}
    assert (ROOT / "docs/settings.md").read_text() == reference() + "\n", "run `make format`"


def test_the_schema_takes_what_covey_takes(project):
    validator = Draft7Validator(json.loads(project.covey("config", "schema").stdout))
    validator.validate(builtin().values)
    validator.validate(
        tomllib.loads('[gates]\ntest = ["a"]\ntimeout = "1h30m"\n[agents.claude]\nmcp = false')
    )
    for wrong in ({"gates": {"tests": "a"}}, {"go": {"jobs": 0}}, {"go": {"timeout": 60}}):
        assert not validator.is_valid(wrong)


def test_a_real_shell_completes_commands_and_task_names(project):
    project.add("feat/login")
    for line, word in (
        ("covey sto", "stop"),
        ("covey diff f", "feat/login"),
        ("covey go -a st", "stub"),
    ):
        script = f"covey completion fish | source; complete -C '{line}'"
        assert project.run(need("fish"), "-c", script).stdout.split()[0] == word


def test_path_is_for_cd(project):
    worktree = project.start("a")
    assert project.covey("path", "a").stdout == f"{worktree}\n"
    assert project.covey("path", at=worktree).stdout == f"{project.path}\n"


def test_git_covey_help_finds_the_manual_page(project):
    need("man")
    assert "git covey demo" in project.git("covey", "--help")


def test_no_color_is_honoured_on_a_terminal(project):
    project.add("a")
    for setting, coloured in (("", True), ("NO_COLOR=1", False)):
        terminal = Terminal(project, f"{setting} covey status")
        terminal.shows("[exit 0]")
        assert ("\x1b[" in terminal.with_colours) == coloured


def test_a_wrong_choice_is_refused_with_the_right_ones(project):
    project.write({".covey/config.toml": '[go]\nflow = "gaol"\n'})
    errors = project.covey("config", "show", code=2).stderr
    assert "config.toml:2: go.flow: it must be one of direct, goal, phases" in errors
