import pytest

MINE = '# Mine\nmouse = false  # really\n\n[agents.old]\ncommand = "sh"\n\n# Slow\n[go]\njobs = 1\n'


@pytest.fixture
def config(project):
    project.write({".config/covey/config.toml": MINE}, at=project.home)
    return project.home / ".config/covey/config.toml"


def agents(project, **options):
    return {agent["name"]: agent for agent in project.json("agent", "list", **options)["agents"]}


def test_the_list_says_where_each_agent_comes_from_and_what_it_can_do(project):
    project.configure(agents={"claude": {"command": "absent"}})
    project.write({".covey/config.toml": '[agents.ours]\ncommand = "bin/ours"\n'})
    program = project.program("ours", "", at=project.path / "bin")
    found = agents(project, env={"COVEY_TOKEN": "worker"})
    assert (found["claude"]["sources"], found["claude"]["path"]) == (["built-in", "user"], None)
    assert (found["ours"]["sources"], found["ours"]["path"]) == (["repository"], str(program))
    assert found["stub"]["can"] == ["prompt", "headless", "resume"] and found["stub"]["default"]
    assert "absent is not installed" in project.covey("agent", "list").stdout


def test_an_added_agent_does_a_task(project):
    project.program("my agent", 'echo "$1 $GREETING $(cat)" >done.txt', at=project.root / "opt")
    flags = ("--headless-args=--batch", "--env", "GREETING=a=b", "--display-name", "Mine")
    project.covey("agent", "add", "mine", "opt/my agent", *flags, at=project.root)
    assert agents(project, at=project.root)["mine"]["display_name"] == "Mine"
    project.add("a", "--agent", "mine")
    project.covey("go")
    assert project.git("show", "a:done.txt").startswith("--batch a=b Do it")


def test_add_and_remove_keep_the_text_the_link_and_the_mode(project, config):
    real = config.rename(project.home / "dotfile")
    real.chmod(0o640)
    config.symlink_to(real)
    project.covey("agent", "add", "v1.2", "--extends", "claude")
    assert real.read_text() == MINE + '\n[agents."v1.2"]\nextends = "claude"\n'
    project.covey("agent", "remove", "v1.2")
    assert real.read_text() == MINE and config.is_symlink()
    assert real.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["add", "old", "sh"], "already"),
        (["add", "a b", "sh"], "cannot name"),
        (["add", "new"], "needs a command"),
        (["add", "new", " "], "empty"),
        (["add", "new", "sh '"], "quotation"),
        (["add", "new", "\udcff"], "UTF-8"),
        (["add", "new", "--extends", "clade"], "did you mean claude"),
        (["add", "new", "sh", "--prompt-args", "{promt}"], "did you mean prompt"),
        (["add", "new", "sh", "--env", "A"], "NAME=VALUE"),
        (["remove", "olde"], "did you mean old"),
        (["remove", "claude"], "built in"),
    ],
)
def test_a_refused_edit_changes_nothing(project, config, args, message):
    assert message in project.covey("agent", *args, code=2).stderr
    assert config.read_text() == MINE and list(config.parent.iterdir()) == [config]


def test_removing_leaves_nothing_that_names_the_agent(project):
    project.covey("agent", "add", "heir", "--extends", "stub", "--env", "KEY=secret")
    assert "extended by heir" in project.covey("agent", "remove", "stub", code=2).stderr
    assert "secret" not in project.covey("agent", "remove", "heir").stdout
    assert "now unset" in project.covey("agent", "remove", "stub").stderr
    assert "agent" not in (project.home / ".config/covey/config.toml").read_text()


def test_an_agent_that_breaks_the_config_can_be_removed(project):
    project.configure(agents={"bad": {"comand": "x"}})
    project.covey("agent", "remove", "bad")
    assert "bad" not in agents(project)


def test_agents_added_at_once_to_no_file_all_arrive(project, config):
    config.unlink()
    config.parent.rmdir()
    children = [project.spawn("agent", "add", name, "sh -e") for name in "abcd"]
    assert [child.wait() for child in children] == [0] * 4
    found = agents(project)
    assert [found[name]["command"] for name in "abcd"] == [["sh", "-e"]] * 4


@pytest.mark.parametrize("args", ["add a sh", "remove stub", "info stub", "setup stub"])
def test_a_worker_may_only_list(project, args):
    done = project.covey("agent", *args.split(), env={"COVEY_TOKEN": "worker"}, code=1)
    assert "a worker may only" in done.stderr
