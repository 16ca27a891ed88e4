import shutil

import pytest

from tests.rig.crashes import crash_at
from tests.rig.project import STUB, Terminal


def clone(project, remote="origin"):
    project.git("clone", "-q", "--origin", remote, ".", "../clone")
    project.path = project.root / "clone"


def test_the_recorded_path_is_the_truth_when_the_placement_changes(project):
    project.configure(worktree_placement="sibling")
    assert project.start("fix/issue#42") == project.root / "repo-fix-issue42"
    project.covey("stop")
    project.configure(worktree_placement="child")
    assert project.start("fix/issue#42") == project.root / "repo-fix-issue42"
    project.covey("remove", "fix/issue#42")
    assert not (project.root / "repo-fix-issue42").exists()


@pytest.mark.parametrize("typed", ["feat/x", "upstream/feat/x"])
def test_a_remotes_branch_is_started_from_its_head_and_lands(project, typed):
    head = project.branch("feat/x", {"x.txt": "x"})
    clone(project, "upstream")
    config = (project.path / ".git/config").read_bytes()
    project.covey("start", typed)
    assert project.tasks()["feat/x"]["head"] == head
    project.covey("land", "feat/x")
    assert (project.path / ".git/config").read_bytes() == config


def test_sixteen_starts_at_once_from_remote_branches_all_succeed(project):
    names = [f"b{number}" for number in range(16)]
    for name in names:
        project.git("branch", name)
    clone(project)
    starts = [project.spawn("start", name) for name in names]
    assert [each.wait(120) and each.stdout.read() for each in starts] == [0] * 16
    assert len({project.call(name).env["TMUX_PANE"] for name in names}) == 16


def test_a_required_filter_that_is_missing_is_named_and_rolled_back(project):
    project.commit({".gitattributes": "a.txt filter=big\n"})
    project.git("config", "filter.big.smudge", "no-such-program")
    project.git("config", "filter.big.required", "true")
    assert "no-such-program" in project.covey("start", "a", code=1).stderr
    assert project.tasks() == {} and not project.calls("a")
    assert project.git("worktree", "list").count("\n") == 0


def test_a_preset_and_a_dry_run(project):
    project.configure(presets={"back": {"branches": ["a/b", "a-b", "old"], "agent": "stub"}})
    project.git("branch", "old")
    project.commit({"b.txt": "b"})
    shown = project.covey("start", "--preset", "back", "--dry-run").stdout
    assert "worktrees/a-b-2" in shown and "existing, rebased onto main" in shown
    assert project.tasks() == {} and not (project.path / ".covey").exists()
    assert "did you mean back?" in project.covey("start", "--preset", "bak", code=2).stderr
    project.covey("start", "--preset", "back")
    assert set(project.tasks()) == {"a/b", "a-b", "old"}


def test_a_bare_start_on_a_terminal_asks_for_branches_and_agents(project):
    project.configure(agents={"second": STUB | {"display_name": "The second"}})
    project.git("branch", "feat/search")
    terminal = Terminal(project, "covey start --no-attach")
    terminal.shows("feat/search")
    terminal.press("fsea", "Enter")
    terminal.shows("The second")
    terminal.press("Enter")
    terminal.shows("[exit 0]")
    assert project.tasks()["feat/search"]["agent"] == "stub"


def test_an_existing_branch_is_rebased_and_restore_undoes_that(project):
    old = project.branch("a", {"x.txt": "x"})
    project.commit({"b.txt": "b"})
    project.covey("start", "a", "--no-rebase")
    assert project.git("rev-parse", "a") == old
    project.covey("stop")
    assert "was rebased" in project.covey("start", "a").stderr
    assert project.git("rev-parse", "a^") == project.git("rev-parse", "main")
    project.covey("restore", "a")
    assert project.git("rev-parse", "a") == old


@pytest.mark.parametrize(
    ("mine", "reason"),
    [
        ("commit", "conflicts in a.txt"),
        ("edit", "uncommitted changes"),
        ("ignored", "ignored b.log"),
    ],
)
def test_a_rebase_is_skipped_with_its_reason(project, mine, reason):
    project.commit({".gitignore": "*.log\n"})
    worktree = project.start("a")
    project.covey("stop")
    file = "b.log" if mine == "ignored" else "a.txt"
    (project.commit if mine == "commit" else project.write)({file: "mine"}, at=worktree)
    project.commit({"a.txt": "theirs", "b.log": "theirs"})
    assert reason in project.covey("start", "a").stderr
    assert (worktree / file).read_text() == "mine"
    assert project.git("branch", "--show-current", at=worktree) == "a"


def test_a_rebase_that_is_killed_is_taken_back(project):
    head = project.branch("a", {"a.txt": "mine"})
    project.commit({"a.txt": "theirs"})
    project.covey("start", "a", "--no-rebase")
    project.covey("stop")
    step = 0
    while crash_at(project, step := step + 1, "start", "a"):
        assert project.git("status", "-sb", at=project.worktree("a")) == "## a"
    assert project.git("rev-parse", "a") == head and step > 2


def test_a_worktree_deleted_by_hand_is_noticed_and_rebuilt(project):
    worktree = project.start("a")
    project.commit({"b.txt": "b"}, at=worktree)
    shutil.rmtree(worktree)
    assert "worktree is gone" in project.tasks()["a"]["reason"]
    project.covey("start")
    assert (project.worktree("a") / "b.txt").exists() and project.call("a", 1)


@pytest.mark.parametrize("placement", ["child", "sibling"])
def test_a_moved_repository_is_mended(project, placement):
    project.configure(worktree_placement=placement, gates={"test": "true"})
    project.write({"draft.txt": "draft"}, at=project.start("a"))
    project.write({"old.txt": "old"}, at=project.start("gone"))
    project.covey("remove", "gone", "--force")
    project.covey("stop")
    project.path = project.path.rename(project.root / "elsewhere")
    assert "has moved" in project.covey("start").stderr
    project.covey("restore", "gone")
    for name in ("a", "gone"):
        project.covey("land", name, "--commit")
    assert {"draft.txt", "old.txt"} <= set(project.files()) and not (project.root / "repo").exists()
