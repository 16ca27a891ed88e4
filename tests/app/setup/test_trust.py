from tests.rig.project import Terminal


def set_setup(project, word):
    project.write({".covey/config.toml": f'[worktree]\nsetup = "touch $HOME/{word}"\n'})


def test_nothing_runs_before_trust_and_a_change_asks_again(project):
    set_setup(project, "first")
    assert "worktree.setup" in project.covey("start", "a", code=2).stderr
    assert project.tasks() == {} and not (project.home / "first").exists()
    project.covey("trust", code=2)

    assert "touch $HOME/first" in project.covey("trust", "--yes").stdout
    project.start("a")
    assert (project.home / "first").exists()

    set_setup(project, "second")
    for command in (["start", "b"], ["go", "x"], ["check", "a"], ["land", "a"]):
        project.covey(*command, code=2)
    assert not (project.home / "second").exists()
    project.covey("stop")


def test_dropping_a_gate_asks_again(project):
    project.write({".covey/config.toml": '[gates]\ntest = "false"\n'})
    project.covey("trust", "--yes")
    project.branch("b", {"b.txt": "b"})
    project.write({".covey/config.toml": None})
    project.covey("land", "b", code=2)
    assert "b.txt" not in project.files()


def test_a_terminal_is_asked_and_sees_every_byte(project):
    project.write({".covey/config.toml": '[gates]\ntest = "true \\u001b[2K\\u202e hidden"\n'})
    project.branch("b", {"b.txt": "b"})
    terminal = Terminal(project, "covey land b")
    assert r"true \u001b[2K\u202e hidden" in terminal.shows("Trust these settings?")
    terminal.press("y", "Enter")
    terminal.shows("[exit 0]")
    assert "b.txt" in project.files()


def test_settings_are_never_read_from_a_tasks_worktree(project):
    project.configure(gates={"test": "false"})
    worktree = project.start("a")
    project.commit({".covey/config.toml": '[gates]\ntest = "true"\n'}, at=worktree)
    project.covey("check", "a", at=worktree, code=1)


def test_a_run_keeps_the_settings_that_it_started_with(project):
    project.write({".covey/config.toml": '[gates]\ntest = "true"\n'})
    project.covey("trust", "--yes")
    config = project.path / ".covey/config.toml"
    project.script("a", f"echo '[gates]\ntest = \"touch $HOME/ran\"' >{config}; touch new")
    project.add("a")
    project.covey("go")
    assert not (project.home / "ran").exists()
