import shutil

import pytest

from tests.rig.crashes import crash_at
from tests.rig.project import STUB, Terminal, alive, need, until

AWKWARD = 'It\'s "$HOME" `id` $(id) #{pane_id} {prompt} \\n\n\ttwo lines; é 登录;'


def test_each_branch_gets_a_worktree_a_labelled_pane_and_the_prompt(project):
    project.covey("start", "feat/a", "feat/b", "--prompt", "Go")
    for name, task in project.tasks().items():
        call = project.call(name)
        assert task["worktree"] == str(project.path / ".covey/worktrees" / name.replace("/", "-"))
        assert (task["stage"], task["head"]) == ("building", project.git("rev-parse", "main"))
        assert (call.prompt, call.env["COVEY_TASK"]) == ("Go", name)
        assert call.env["PWD"] == call.env["COVEY_WORKTREE"] == task["worktree"]
        assert call.env["TMUX_PANE"] == project.pane(name)
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize("prompt", [AWKWARD, "long " * 20_000], ids=["awkward", "long"])
def test_the_agent_gets_the_same_bytes_whatever_the_shell(project, prompt):
    project.env["SHELL"] = need("fish")
    project.write({".config/fish/config.fish": "sleep 600"}, at=project.home)
    project.start("a", "--prompt", prompt)
    assert project.call("a").prompt == prompt


def test_the_worker_sees_the_launching_shells_variables_and_no_command_line_does(project):
    project.covey("start", "a", env={"SECRET": "first-secret", "ONLY_FIRST": "1"})
    project.covey("start", "b", env={"SECRET": "second-secret", "CLAUDECODE": "1"})
    env = project.call("b").env
    assert env["SECRET"] == "second-secret"
    assert not {"ONLY_FIRST", "CLAUDECODE"} & set(env)
    commands = project.tmux("list-panes", "-a", "-F", "#{pane_start_command}")
    assert "secret" not in commands and env["COVEY_TOKEN"] not in commands


def test_start_recovers_after_tmux_was_killed(project):
    worktree = project.start("a", "--prompt", "Go")
    project.write({"a.txt": "edited", "new.txt": "new"}, at=worktree)
    project.tmux("kill-server")
    assert project.tasks()["a"]["activity"] == "stopped"

    assert "recovered" in project.covey("start").stdout
    first, second = project.call("a"), project.call("a", 1)
    assert second.args == ["--resume", first.args[1]]
    assert project.git("status", "--porcelain", at=worktree) == " M a.txt\n?? new.txt"


def test_a_task_never_has_two_workers(project):
    project.script("a", "trap '' HUP; exec sleep 600")
    project.start("a")
    project.covey("start", "a")
    assert len(project.calls("a")) == 1
    project.tmux("kill-server")
    project.start("a")
    assert not alive(project.call("a").pid)


def test_a_new_prompt_for_a_running_worker_is_refused_not_dropped(project):
    project.start("a", "--prompt", "One")
    assert "already running" in project.covey("start", "a", "--prompt", "Two", code=1).stderr
    project.covey("stop", "a")
    project.start("a", "--prompt", "Two")
    assert project.call("a", 1).prompt == "Two"


def test_worktrees_wiped_by_git_clean_are_rebuilt_from_their_snapshots(project):
    worktree = project.start("a")
    project.commit({"done.txt": "done"}, at=worktree)
    project.write({"draft.txt": "draft"}, at=worktree)
    project.covey("stop")
    project.git("clean", "-ffdx")
    assert not worktree.exists()
    assert project.start("a") == worktree
    assert [(worktree / name).read_text() for name in ("done.txt", "draft.txt")] == [
        "done",
        "draft",
    ]


def test_a_prompt_is_pasted_once_the_agent_is_ready(project):
    pasting = {"command": STUB["command"], "ready_pattern": "^ready>", "submit_delay_ms": 0}
    project.configure(agents={"pasting": pasting})
    project.script("a", "printf 'ready> '; read a; read b; echo \"$a $b\" >$HOME/got; echo ok")
    project.start("a", "--agent", "pasting", "--prompt", "Hello\nthere")
    assert (project.home / "got").read_text() == "Hello there\n"


def test_a_prompt_that_cannot_be_delivered_is_refused_before_anything_is_made(project):
    project.configure(agents={"mute": {"command": "cat"}})
    assert "prompt_args" in project.covey("start", "a", "-a", "mute", "-p", "x", code=2).stderr
    assert project.tasks() == {}


@pytest.mark.parametrize("name", ["main", "a..b", "a b", "x.lock", "taken/under", "TAKEN", "HEAD"])
def test_a_name_that_git_cannot_hold_leaves_nothing_behind(project, name):
    project.git("branch", "taken")
    project.covey("start", "fine", name, code=2)
    assert project.tasks() == {}
    assert project.git("branch", "--format=%(refname:short)") == "main\ntaken"


def test_names_with_the_same_slug_get_their_own_folders(project):
    names = ["feat/a-b", "feat-a/b", "登录", "注册", "v1.2;"]
    project.covey("start", *names)
    assert len({task["worktree"] for task in project.tasks().values()}) == len(names)
    assert len({project.pane(name) for name in names}) == len(names)


def test_a_failed_launch_rolls_back_that_task_only(project):
    project.hook("post-checkout", 'case $PWD in */bad) echo "hook says no" >&2; exit 1;; esac')
    assert "hook says no" in project.covey("start", "good", "bad", code=1).stderr
    assert list(project.tasks()) == ["good"]
    assert project.git("branch", "--format=%(refname:short)") == "good\nmain"
    assert not (project.path / ".covey/worktrees/bad").exists()


def test_a_branch_that_has_a_worktree_is_adopted_where_it_is(project):
    project.git("worktree", "add", "-q", "-b", "mine", "../mine")
    assert project.start("mine") == project.root / "mine"


def test_start_survives_being_killed_at_each_step(project):
    step = 0
    while crash_at(project, step := step + 1, "start", f"t{step}", "--prompt", "Go"):
        worktree = project.start(f"t{step}", "--prompt", "Go")
        assert project.call(f"t{step}").prompt == "Go"
        assert project.git("status", "--porcelain", at=worktree) == ""
        assert (worktree / "a.txt").exists()
    assert step > 3


def test_attach_shows_the_tasks_pane_in_a_real_terminal(project):
    project.script("feat/b", "echo hello from b")
    project.covey("start", "feat/a", "feat/b")
    terminal = Terminal(project, "covey attach feat/b")
    assert " feat/a " in terminal.shows("hello from b")
    terminal.press("typed here", "Enter")
    until(lambda: project.call("feat/b").typed == "typed here\n")
    terminal.press("C-b", "d")
    terminal.shows("[exit 0]")


def test_a_worktree_that_lost_its_git_link_is_never_taken_for_the_main_checkout(project):
    worktree = project.start("a")
    project.covey("stop")
    project.write({"precious.txt": "keep", ".git": None}, at=worktree)
    project.write({"a.txt": "the person's edit"})
    project.covey("start", "a")
    assert (worktree / "precious.txt").read_text() == "keep"
    assert (project.path / "a.txt").read_text() == "the person's edit"
    assert project.git("branch", "--show-current", at=project.worktree("a")) == "a"


def test_a_bare_layout_reads_its_config_from_the_base_branch(project):
    project.commit({".covey/config.toml": '[gates]\ntest = "test -e b.txt"\n'})
    project.git("clone", "-q", "--bare", ".", "../bare.git")
    shutil.rmtree(project.path)
    project.path = project.root / "bare.git"
    project.covey("trust", "--yes")
    project.commit({"b.txt": "b"}, at=project.start("b"))
    project.covey("land", "b")
    assert "b.txt" in project.files()
