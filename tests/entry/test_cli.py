import click
import pytest
from click.testing import CliRunner

from covey.entry.cli import SECTIONS, cli


def test_every_command_has_help(project):
    listing = project.covey("--help").stdout
    for name in (name for section in SECTIONS.values() for name in section):
        assert f"\n  {name} " in listing
        assert CliRunner().invoke(cli, [name, "--help"]).output.startswith("Usage: ")


@pytest.mark.parametrize("name", [name for section in SECTIONS.values() for name in section])
def test_every_command_has_an_example(name):
    command = cli.get_command(click.Context(cli), name)
    for each in getattr(command, "commands", {name: command}).values():
        assert "\b" in each.help + command.help, each.name


def test_git_covey_works_from_a_subfolder_of_a_worktree(project):
    folder = project.start("a") / "deep"
    folder.mkdir()
    assert "building" in project.git("covey", "status", at=folder)


@pytest.mark.parametrize(
    ("args", "code", "message"),
    [
        (["stauts"], 2, "did you mean status?"),
        (["logs", "nope"], 1, "there is no task nope"),
        (["land", "nope"], 1, "there is no branch nope"),
        (["go", " "], 2, "the prompt is empty"),
        (["go", "x", "--agent", "stbu"], 2, "did you mean stub?"),
        (["go", "x", "--agent", "claude"], 2, "claude, which was not found"),
        (["attach"], 2, "no terminal"),
        (["logs", "\udcff"], 2, "not valid UTF-8"),
    ],
)
def test_an_error_is_one_message_with_a_remedy(project, args, code, message):
    errors = project.covey(*args, code=code).stderr
    assert errors.startswith("error: ") and message in errors and errors.count("\n") == 2


def test_outside_a_repository_it_says_so(project):
    assert "not in a git repository" in project.covey("status", at=project.home, code=2).stderr


def test_a_worker_may_read_but_not_land(project):
    project.commit({"b.txt": "b"}, at=project.start("a"))
    env = {"COVEY_TOKEN": project.call("a").env["COVEY_TOKEN"]}
    project.covey("status", env=env)
    for command in (["land", "a"], ["approve", "a"], ["trust", "--yes"], ["remove", "a"], ["stop"]):
        assert "a worker may only" in project.covey(*command, env=env, code=1).stderr


def test_a_prompt_file_as_windows_saves_it_gives_the_same_prompt(project):
    project.write({"p.md": "\ufeffCafé\r\nau lait\r\n"}, at=project.home)
    project.start("a", "--prompt-file", project.home / "p.md")
    assert project.call("a").prompt == "Café\nau lait"


def test_the_demo_shows_a_fix_a_clash_and_a_green_base_and_leaves_nothing(project):
    scratch = project.root / "tmp"
    scratch.mkdir()
    (project.home / ".gitconfig").unlink()
    project.program("tmux", "touch $HOME/tmux-was-run")
    shown = project.covey("demo", at=project.home, env={"TMPDIR": str(scratch)}).stdout
    for words in (
        "scripted",
        "was red",
        "passed alone but failed",
        "radar",
        "resolved",
        "5 landed",
        "\nOK\n",
    ):
        assert words in shown
    assert not [*scratch.iterdir(), *project.home.glob(".local"), *project.home.glob("tmux*")]
