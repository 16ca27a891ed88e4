import tomllib

import pytest

from tests.rig.project import STUB, Terminal

PAW = '[supervisor]\ntest_command = "touch $HOME/ran"\n[dashboard]\nshow_message_log = true\n'
GRAITH = '[agents.helper]\ncommand = "helper"\nargs = ["--wild"]\n'


def written(project):
    return tomllib.loads((project.path / ".covey/config.toml").read_text())


def own_config(project):
    return project.home / ".config/covey/config.toml"


def test_imported_commands_run_only_once_they_are_trusted(project):
    project.write({".git-paw/config.toml": PAW})
    project.branch("a", {"b.txt": "b"})
    shown = project.covey("import").stdout
    assert "supervisor.test_command" in shown and "dashboard.show_message_log: " in shown
    assert "not trusted" in project.covey("land", "a", code=2).stderr
    assert not (project.home / "ran").exists()
    project.covey("trust", "--yes")
    project.covey("land", "a")
    assert (project.home / "ran").exists()


def test_it_only_adds_and_says_what_differed(project):
    before = (
        '# Ours\r\nbranch_prefix = "x/"  # short\r\n\r\n[gates]\r\ntest = "mine" # quick\r\n\r\n'
        '[agents.a]\r\ncommand = "other"\r\n'
    )
    paw = f'{PAW}[clis.a]\ncommand = "a"\nheadless_args = "-x"\n'
    project.write({".covey/config.toml": before, ".git-paw/config.toml": paw})
    rows = {row["setting"]: row for row in project.json("import")["imports"][0]["mapped"]}
    assert (rows["gates.test"]["outcome"], rows["gates.test"]["existing"]) == ("kept", "mine")
    assert written(project)["worktree_placement"] == "sibling"
    assert written(project)["agents"] == {"a": {"command": "other"}}
    after = (project.path / ".covey/config.toml").read_bytes()
    assert set(before.encode().split(b"\r\n")) <= set(after.split(b"\r\n"))
    assert "nothing to add" in project.covey("import").stdout


def test_a_dry_run_writes_nothing(project):
    project.write({".dia/config.toml": "cap = 2"})
    report = project.json("import", "--dry-run")
    assert (report["written"], report["imports"][0]["tool"]) == (False, "Pulse")
    assert not (project.path / ".covey").exists()


def test_the_users_file_goes_to_their_config_only_after_a_yes(project):
    project.write({".config/graith/config.toml": GRAITH}, at=project.home)
    before = own_config(project).read_text()
    refused = project.covey("import", at=project.home, code=2)
    assert '! agents.helper.args = ["--wild"]' in refused.stdout and "--yes" in refused.stderr
    terminal = Terminal(project, "covey import")
    assert "--wild" in terminal.shows("Import?")
    assert own_config(project).read_text() == before
    terminal.press("y", "Enter")
    terminal.shows("[exit 0]")
    own = tomllib.loads(own_config(project).read_text())
    assert (own["agents"]["helper"]["args"], own["default_agent"]) == (["--wild"], "stub")


def test_a_repositorys_file_never_reaches_the_users_config(project):
    project.write({"graith/config.toml": GRAITH})
    before = own_config(project).read_text()
    project.covey("import", "graith/config.toml", "--yes")
    assert "helper" in written(project)["agents"]
    project.write({".covey/config.toml": None})
    (project.path / ".covey/config.toml").symlink_to(own_config(project))
    assert "leads out" in project.covey("import", "graith/config.toml", code=2).stderr
    assert own_config(project).read_text() == before


def test_what_one_tool_says_outranks_anothers_default(project):
    paw = "[supervisor.correction]\nmax_cycles = 8\n[specs]\n"
    project.write({".git-paw/config.toml": paw, ".pulse/config.toml": "cap = 2"})
    project.covey("import")
    assert written(project)["go"] == {"fix_rounds": 8, "jobs": 2, "agents": "claude"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("cap = 1\nverify = ", "x.toml is not valid TOML"),
        ("a = 1", "--from"),
        (b"\n\xff", "line 2"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_and_nothing_written(project, content, message):
    project.write({"x.toml": content})
    assert message in project.covey("import", "x.toml", code=2).stderr
    assert not (project.path / ".covey").exists()


def test_a_pulse_template_does_the_work_of_go(project):
    project.program("bot", 'printf %s "$2" >done.txt')
    pulse = '\ufeffagent = "bot"\r\nverify = "grep -q Say done.*"\r\nagents.bot = "bot -t {prompt}"'
    project.write({".pulse/config.toml": pulse})
    project.covey("import")
    project.covey("trust", "--yes")
    project.covey("go", "Say café", "--land")
    assert "Say café" in project.git("show", "main:done.txt")


def test_start_adopts_the_other_tools_worktrees_where_they_are(project):
    theirs = {
        "feat/a": project.root / "repo-feat-a",
        "spec/b": project.path / ".git-paw/worktrees/spec-b",
        "feat/12-c": project.root / "repo-12-c",
        "octo/graith/d-1f2e": project.home / ".local/share/graith/worktrees/repo/1f2e",
    }
    for branch, path in theirs.items():
        project.git("worktree", "add", "-q", "-b", branch, path)
        project.write({"wip.txt": branch}, at=path)
    head = project.branch("spec/e", {"e.txt": "e"})
    paw = f'default_cli = "old"\n[clis.old]\ncommand = "{STUB["command"]}"\n'
    project.write({".git-paw/config.toml": paw})
    project.covey("import")
    project.covey("trust", "--yes")
    project.covey("start", *theirs, "spec/e")
    tasks = project.tasks()
    for branch, path in theirs.items():
        assert (tasks[branch]["worktree"], tasks[branch]["agent"]) == (str(path), "old")
        assert project.call(branch).env["COVEY_WORKTREE"] == str(path)
        assert (path / "wip.txt").read_text() == branch
    assert tasks["spec/e"]["head"] == head
    assert tasks["spec/e"]["worktree"] == str(project.root / "repo-spec-e")
