import json
import tomllib

import pytest

from covey.agents.setup import Wants, entries
from tests.rig.clis import wire_up
from tests.rig.model import Shell
from tests.rig.project import BIN, Terminal, until

LOCAL = ".claude/settings.local.json"


@pytest.fixture
def trusted(project):
    project.program("claude", "")
    project.write({".covey/config.toml": '[gates]\ntest = "make && make test"\n'})
    project.covey("trust", "--yes")
    return project


def setup(project, *args, agent="claude", **options):
    return project.covey("agent", "setup", agent, *args, **options).stdout


def read(path):
    return json.loads(path.read_text())


def test_nothing_is_written_before_the_person_has_seen_the_plan_and_agreed(trusted):
    assert '+ permissions.allow: "Bash(make test)"' in setup(trusted, "--dry-run")
    setup(trusted, code=2)
    for answer, status in (("n", 1), ("y", 0)):
        assert not (trusted.home / ".claude.json").exists() and not (trusted.path / LOCAL).exists()
        terminal = Terminal(trusted, "covey agent setup claude")
        assert "hasTrustDialogAccepted = true" in terminal.shows("Make these changes?")
        terminal.press(answer, "Enter")
        terminal.shows(f"[exit {status}]")
    assert ".claude" not in trusted.git("status", "--short")
    assert "nothing to set up" in setup(trusted)

    setup(trusted, "--undo", "--yes")
    assert not (trusted.home / ".claude.json").exists()
    assert not (trusted.path / ".claude").exists()


def test_undo_takes_out_only_what_was_added_and_is_unchanged(trusted):
    state = {"projects": {str(trusted.path): {"hasTrustDialogAccepted": False}}}
    trusted.write({".claude.json": json.dumps(state)}, at=trusted.home)
    trusted.write({LOCAL: '{"permissions": {"allow": ["Bash(git add *)"]}}'})
    setup(trusted, "--yes")
    local = trusted.path / LOCAL
    local.write_text(local.read_text().replace("make test", "make test *"))
    trusted.write({".covey/config.toml": '[gates]\ntest = "not trusted"\n'})

    assert "changed since" in setup(trusted, "--undo", "--yes")
    assert read(local) == {"permissions": {"allow": ["Bash(git add *)", "Bash(make test *)"]}}
    assert read(trusted.home / ".claude.json") == state
    assert setup(trusted, "--undo") == "There is nothing to undo for claude.\n"


def test_a_folder_is_trusted_only_once_the_user_has_trusted_it(project):
    project.program("claude", "")
    assert "run `covey trust` first" in setup(project, "--yes")
    project.write({".covey/config.toml": '[gates]\ntest = "make"\n'})
    setup(project, "--yes", code=2)
    assert not (project.home / ".claude.json").exists()
    assert "make" not in (project.path / LOCAL).read_text()


@pytest.mark.parametrize("how", ["file", "link"])
def test_what_git_tracks_is_left_alone(trusted, how):
    if how == "file":
        trusted.write({LOCAL: "{}"})
    else:
        trusted.write({"elsewhere/settings.local.json": "{}"}, at=trusted.root)
        (trusted.path / ".claude").symlink_to(trusted.root / "elsewhere")
    trusted.git("add", "-f", ".claude")
    trusted.git("commit", "-qm", "Add settings")
    assert "git tracks" in setup(trusted, "--yes")
    assert (trusted.path / LOCAL).read_text() == "{}"


@pytest.mark.parametrize("text", ["{ // mine\n}", "[]", '{"permissions": 1}'])
def test_a_file_that_cannot_be_read_stops_it_before_any_edit(trusted, text):
    trusted.write({LOCAL: text})
    assert LOCAL in trusted.covey("agent", "setup", "claude", "--yes", code=2).stderr
    assert (trusted.path / LOCAL).read_text() == text
    assert not (trusted.home / ".claude.json").exists()


def test_a_variant_is_set_up_in_its_own_folder_and_undone_after_its_removal(trusted):
    folder = trusted.home / "work"
    variable = f"CLAUDE_CONFIG_DIR={folder}"
    trusted.covey("agent", "add", "work", "--extends", "claude", "--env", variable)
    setup(trusted, "--yes", agent="work")
    assert str(trusted.path) in read(folder / ".claude.json")["projects"]
    trusted.covey("agent", "remove", "work")
    setup(trusted, "--undo", "--yes", agent="work")
    assert not folder.exists()


def test_a_gate_is_split_only_where_the_shell_would_split_it():
    gate = "cd web && sh -c 'a; rm x' 2>&1 | tee \"a|b\""
    rules = [entry.value for entry in entries("claude", Wants("/r", {}, (gate,)))][3:]
    assert rules == ["Bash(cd web)", "Bash(sh -c 'a; rm x' 2>&1)", 'Bash(tee "a|b")']


def test_codex_gets_its_entry_and_then_its_file_back(trusted):
    trusted.program("codex", "")
    before = '# Mine\nmodel = "m"\n\n[projects."/other"]\ntrust_level = "trusted"\n\n[tui]\na = 1\n'
    trusted.write({".codex/config.toml": before}, at=trusted.home)
    file = trusted.home / ".codex/config.toml"
    setup(trusted, "--yes", agent="codex")
    projects = tomllib.loads(file.read_text())["projects"]
    assert projects[str(trusted.path)] == {"trust_level": "trusted"}
    setup(trusted, "--undo", "--yes", agent="codex")
    assert file.read_text() == before


def test_a_folder_that_the_user_told_gemini_not_to_trust_stays_so(trusted):
    trusted.program("gemini", "")
    file = trusted.home / ".gemini/trustedFolders.json"
    setup(trusted, "--yes", agent="gemini")
    assert read(file) == {str(trusted.path): "TRUST_FOLDER"}
    file.write_text(json.dumps({str(trusted.path): "DO_NOT_TRUST"}))
    assert "you have it as" in setup(trusted, "--yes", agent="gemini")
    setup(trusted, "--undo", "--yes", agent="gemini")
    assert read(file) == {str(trusted.path): "DO_NOT_TRUST"}


def test_claude_code_asks_nothing_after_setup_and_asks_again_after_undo(project, model):
    project.env |= wire_up("claude", project.home, model, project.path)
    project.env["PATH"] = f"{BIN}:{project.env['PATH']}"
    project.write({".claude.json": '{"hasCompletedOnboarding": true}'}, at=project.home)
    project.configure(default_agent="claude", permissions="manual")
    project.configure(gates={"test": "true && sh gate.sh"})
    project.commit({"gate.sh": "echo ok >gate.txt\n"})
    project.covey("trust", "--yes")
    model.on("Commit", Shell("true && sh gate.sh"), Shell("git add -A && git commit -m Gated"))

    # By itself, since a launch of Covey's may pass the trust on in its own way.
    Terminal(project, "claude").shows("Trust this")
    setup(project, "--yes")
    Terminal(project, "claude --permission-mode acceptEdits").shows("accept edits on")
    project.covey("start", "a", "--prompt", "Commit")
    until(lambda: "gate.txt" in project.files("a"), "a commit that nobody had to allow")
    project.covey("stop")
    setup(project, "--undo", "--yes")
    Terminal(project, "claude").shows("Trust this")


@pytest.mark.parametrize(
    ("name", "question", "ready"),
    [
        ("codex", "Trust this folder?", "OpenAI Codex"),
        ("gemini", "Do you trust", "Type your message"),
    ],
)
def test_others_ask_for_trust_only_after_undo(project, model, name, question, ready):
    project.env |= wire_up(name, project.home, model, project.root / "another")
    project.env.pop("GEMINI_CLI_TRUST_WORKSPACE", None)
    project.covey("trust", "--yes")
    setup(project, "--yes", agent=name)
    assert question not in Terminal(project, name).shows(ready)
    setup(project, "--undo", "--yes", agent=name)
    Terminal(project, name).shows(question)
