import signal

import pytest

from tests.app.landing.test_land import TEST
from tests.rig.broker import Worker
from tests.rig.crashes import crash_at
from tests.rig.project import until, wait_for_file

COUNTED = f"git rev-parse HEAD^{{tree}} >>$HOME/trees; {TEST}"


@pytest.fixture(autouse=True)
def gate(project):
    project.configure(gates={"test": COUNTED})


def trees(project):
    return (project.home / "trees").read_text().split()


def hold_the_gate(project):
    """Returns what lets it go on."""
    project.configure(
        gates={"test": f"touch $HOME/in; {wait_for_file(project.home / 'on')}; {COUNTED}"}
    )
    return (project.home / "on").touch


def with_origin(project):
    project.git("clone", "-q", "--bare", ".", "../origin.git")
    project.git("remote", "add", "origin", project.root / "origin.git")
    project.configure(land={"via": "push"})
    return project.root / "origin.git"


@pytest.mark.parametrize("jobs", [1, 4])
def test_blame_names_the_branch_its_partner_and_the_files(project, jobs):
    project.configure(gates={"jobs": jobs})
    files = ["1", "PAIR_A", "BAD", "4", "PAIR_B", "6"]
    for name in files:
        project.branch(f"b{name}", {name: ""})
    for name in ("x", "y"):
        project.branch(f"b{name}", {"a.txt": name})
    results = project.json("land", *(f"b{name}" for name in [*files, "x", "y"]), code=1)["results"]
    out = {
        r["branch"]: (r["result"], r["with"], r["files"])
        for r in results
        if r["result"] != "landed"
    }
    assert out == {
        "bBAD": ("red", None, []),
        "bPAIR_B": ("red", "bPAIR_A", []),
        "by": ("conflict", "bx", ["a.txt"]),
    }
    assert "fails alone" in results[2]["reason"]
    assert jobs > 1 or len(set(trees(project))) == len(trees(project))
    assert project.git("rev-parse", "main^{tree}") in trees(project)
    assert project.git("for-each-ref", "refs/covey/queue") == ""


def test_what_conflicts_least_goes_first(project):
    project.commit({"x": "", "y": ""})
    project.branch("hub", {"x": "hub", "y": "hub"})
    for name in "xy":
        project.branch(name, {name: name})
    results = project.json("land", "hub", "x", "y", code=1)["results"]
    assert [each["result"] for each in results] == ["conflict", "landed", "landed"]


def test_a_pass_on_a_rerun_is_recorded_as_flaky(project):
    project.configure(gates={"test": "[ -e $HOME/once ] || ! touch $HOME/once", "retries": 1})
    project.branch("b", {"b.txt": "b"})
    assert "flaky" in project.covey("land", "b").stderr and len(project.events("flaky")) == 1


def test_two_commands_at_once_each_get_their_results_and_nothing_lands_twice(project):
    go_on = hold_the_gate(project)
    for name in "abc":
        project.branch(name, {name: ""})
    first = project.spawn("land", "a", "b")
    until((project.home / "in").exists)
    second = project.spawn("land", "b", "c")
    until(lambda: len(project.events("queued")) == 3)
    go_on()
    assert (first.wait(60), second.wait(60)) == (0, 0)
    assert project.git("rev-list", "--count", "--merges", "main") == "3"


def test_a_waiter_takes_over_from_a_holder_that_is_killed(project):
    go_on = hold_the_gate(project)
    for name in "ab":
        project.branch(name, {name: ""})
    first = project.spawn("land", "a")
    until((project.home / "in").exists)
    second = project.spawn("land", "b")
    until(lambda: len(project.events("queued")) == 2)
    first.kill()
    go_on()
    assert second.wait(60) == 0 and {"a", "b"} <= set(project.files())


def test_ctrl_c_takes_a_branch_out_of_the_queue(project):
    go_on = hold_the_gate(project)
    for name in "ab":
        project.branch(name, {name: ""})
    landing = project.spawn("land", "a")
    until((project.home / "in").exists)
    landing.send_signal(signal.SIGINT)
    assert landing.wait(60) == 1
    go_on()
    project.covey("land", "b")
    assert "a" not in project.files()


@pytest.mark.parametrize("change", ["hold", "reject", "commit", "remove"])
def test_what_happens_to_a_task_while_it_waits_to_land(project, change):
    go_on = hold_the_gate(project)
    worktree = project.start("a")
    head = project.commit({"x": ""}, at=worktree)
    landing = project.spawn("land", "a")
    until((project.home / "in").exists)
    if change == "commit":
        project.commit({"more": ""}, at=worktree)
    else:
        commands = {"hold": "task hold a", "reject": "reject a no", "remove": "remove -f a"}
        project.covey(*commands[change].split())
    if change == "remove":
        assert head in project.git("for-each-ref", "refs/covey/queue")
    go_on()
    assert landing.wait(60) == (change != "remove")
    assert ("x" in project.files()) == (change == "remove")


def test_an_edit_in_the_main_checkout_holds_up_only_the_branch_that_meets_it(project):
    project.branch("a", {"a.txt": "theirs"})
    project.branch("b", {"b.txt": "b"})
    project.write({"a.txt": "mine"})
    results = project.json("land", "a", "b", code=1)["results"]
    assert [each["result"] for each in results] == ["waiting", "landed"]


@pytest.mark.parametrize("strict", [False, True])
def test_an_approval_outlives_a_move_of_the_base_unless_reapprove_is_set(project, strict):
    project.configure(land={"reapprove": strict})
    project.commit({"x": ""}, at=project.start("a"))
    project.covey("approve", "a")
    project.commit({"y": ""})
    project.covey("land", code=int(strict))
    assert project.stages() == {"a": "building" if strict else "landed"}


def test_approve_shows_the_change_its_verdicts_its_risks_and_what_is_protected(project):
    project.commit({"tests/test_a.py": "a"})
    files = {"tests/test_a.py": None, "uv.lock": "1", ".github/ci.yml": "x"}
    project.commit(files, at=project.start("a"))
    project.covey("check", "a")
    shown = project.covey("approve", "a").stdout
    for words in (
        "3 files changed",
        "✓ test",
        "deletes tests",
        "dependencies",
        "protected: .github",
    ):
        assert words in shown


def test_a_rejection_is_a_headless_tasks_next_prompt(project):
    project.add("a")
    project.covey("go")
    project.covey("reject", "a", "Use", "tabs")
    project.script("a", "touch tabs", phase="fix")
    project.covey("go")
    assert "Use tabs" in project.call("a", 1).prompt and project.stages() == {"a": "ready"}


def test_an_interactive_author_gets_the_conflict_by_mail_with_the_merge_started(project):
    worker = Worker(project, "a")
    project.commit({"a.txt": "mine"}, at=worker.worktree)
    project.commit({"a.txt": "theirs"})
    worker.hook("Stop")
    project.covey("land", "a", code=1)
    assert "has started merging main" in worker.msg("read")
    project.git("commit", "-qam", "Merge", at=worker.worktree)
    assert "conflict markers" in project.covey("land", "a", code=1).stderr
    project.commit({"a.txt": "both"}, at=worker.worktree)
    project.covey("land", "a")


def test_the_others_hear_of_a_landing_and_those_at_rest_are_rebased(project):
    project.configure(supervisor={"branch_refresh": True})
    idle, busy, dirty = (Worker(project, name) for name in ("idle", "busy", "dirty"))
    for worker, event in ((idle, "Stop"), (busy, "PreToolUse"), (dirty, "Stop")):
        project.commit({worker.name: ""}, at=worker.worktree)
        worker.hook(event)
    project.write({"draft": ""}, at=dirty.worktree)
    project.branch("b", {"b.txt": "b"})
    project.covey("land", "b")
    assert ["b.txt" in project.files(name) for name in ("idle", "busy", "dirty")] == [
        True,
        False,
        False,
    ]
    assert "b landed on main, changing b.txt" in busy.msg("read") and "rebased" in idle.msg("read")


@pytest.mark.parametrize("together", [True, False])
def test_a_branch_stacked_on_a_squashed_one_lands_and_what_it_deleted_stays_deleted(
    project, together
):
    project.configure(land={"style": "squash"})
    project.branch("lower", {"a.txt": "lower", "scaffold": "x"})
    project.branch("upper", {"a.txt": "upper", "scaffold": None}, start="lower")
    if not together:
        project.covey("land", "lower")
    project.covey("land", "upper", "lower")
    assert (
        project.files() == ["README.md", "a.txt"] and project.git("show", "main:a.txt") == "upper"
    )
    assert project.git("log", "--format=%s") == "Work on upper\nWork on lower\nFirst"


def test_a_push_builds_on_the_remote_and_the_local_base_follows(project):
    origin = with_origin(project)
    project.hook("pre-push", "touch $HOME/hooked")
    project.git("clone", "-q", origin, "../other")
    project.commit({"theirs": ""}, at=project.root / "other")
    project.git("push", "-q", at=project.root / "other")
    worktree = project.start("a")
    assert (worktree / "theirs").exists()
    project.commit({"mine": ""}, at=worktree)

    go_on = hold_the_gate(project)
    landing = project.spawn("land", "a")
    until((project.home / "in").exists)
    project.commit({"later": ""}, at=project.root / "other")
    project.git("push", "-q", at=project.root / "other")
    go_on()
    assert landing.wait(60) == 0 and (project.home / "hooked").exists()
    assert project.git("rev-parse", "main") == project.git("rev-parse", "main", at=origin)
    assert all((project.path / name).exists() for name in ("theirs", "mine", "later"))
    assert project.git("rev-parse", "main^{tree}") in trees(project)


def test_a_refused_push_lands_nothing_and_is_shown(project):
    origin = with_origin(project)
    project.program("pre-receive", "echo 'main is protected'; exit 1", at=origin / "hooks")
    project.commit({"x": ""}, at=project.start("a"))
    assert "main is protected" in project.covey("land", "a", code=1).stderr
    assert project.stages() == {"a": "approved"} and "x" not in project.files()


def test_a_squashed_push_survives_being_killed_at_each_step(project):
    origin = with_origin(project)
    project.configure(land={"style": "squash"})
    worktree, step, killed = project.start("a"), 0, True
    while killed:
        step += 1
        project.commit({f"{step}.txt": "x"}, at=worktree)
        killed = crash_at(project, step, "land", "a")
        there = f"{step}.txt" in project.git("ls-tree", "--name-only", "main", at=origin).split()
        assert (project.stages()["a"] == "landed") == there
        project.covey("land", "a")
        assert project.git("rev-list", "--count", "main", at=origin) == str(step + 1)
        assert project.git("status", "--porcelain") == "" and f"{step}.txt" in project.files()
    assert step > 8


def test_a_rejected_commit_does_not_land_through_a_task_stacked_on_it(project):
    lower, upper = project.start("lower"), project.start("upper")
    project.commit({"rejected": ""}, at=lower)
    project.git("merge", "-q", "lower", at=upper)
    project.commit({"upper": ""}, at=upper)
    project.git("reset", "-q", "--hard", "main", at=lower)
    project.commit({"better": ""}, at=lower)
    assert "builds on lower" in project.covey("land", "upper", code=1).stderr


def test_nothing_of_a_worktree_is_left_behind_or_landed_half_merged(project):
    worktree = project.start("a")
    project.commit({"a.txt": "mine"}, at=worktree)
    project.git("switch", "-q", "--detach", at=worktree)
    project.commit({"more": ""}, at=worktree)
    assert "detached HEAD" in project.covey("land", "a", code=1).stderr
    project.git("switch", "-q", "a", at=worktree)
    project.commit({"a.txt": "theirs"})
    project.git("merge", "main", at=worktree, code=1)
    assert "conflict markers in a.txt" in project.covey("land", "a", "--commit", code=1).stderr


def test_a_push_that_cannot_be_read_back_ends(project):
    with_origin(project)
    project.git("clone", "-q", "--bare", ".", "../elsewhere.git")
    project.git("config", "remote.origin.pushurl", project.root / "elsewhere.git")
    project.branch("b", {"b": ""})
    assert "read back" in project.covey("land", "b", code=1).stderr


@pytest.mark.parametrize("fault", ["unrelated", "submodule", "refused"])
def test_one_broken_branch_does_not_hold_up_the_others(project, fault):
    origin = with_origin(project)
    for name in "ab":
        project.branch(name, {name: ""})
    entry = f"160000 commit {'1' * 40}\tlib\n" if fault == "submodule" else ""
    project.branch(
        "x",
        {".gitmodules": '[submodule "lib"]\npath = lib\nurl = ./none\n' if entry else "", "x": ""},
    )
    tree = project.git("mktree", stdin=project.git("ls-tree", "x") + "\n" + entry)
    parents = [] if fault == "unrelated" else ["-p", "x"]
    project.git("branch", "-f", "x", project.git("commit-tree", tree, *parents, "-m", "Broken"))
    if fault == "refused":
        project.program("update", '! git cat-file -e "$3:x"', at=origin / "hooks")
    results = project.json("land", "a", "x", "b", code=1)["results"]
    assert [each["result"] == "landed" for each in results] == [True, False, True]


def test_what_a_killed_command_left_in_the_queue_shows_and_can_be_withdrawn(project):
    go_on = hold_the_gate(project)
    for name in "xy":
        project.branch(name, {name: ""})
    landing = project.spawn("land", "x")
    until((project.home / "in").exists)
    landing.kill()
    go_on()
    assert project.json("status")["queue"] == ["x"]
    project.covey("reject", "x", "Changed my mind")
    project.covey("land", "y")
    assert "x" not in project.files()


def test_a_squash_keeps_every_message_author_and_trailer(project):
    project.configure(land={"style": "squash"})
    worktree = project.start("a")
    project.commit({"1": ""}, "One\n\nSigned-off-by: Test <test@example.com>", at=worktree)
    project.env["GIT_AUTHOR_NAME"] = "Other"
    head = project.commit({"2": ""}, "Two\n\nFixes #4.", at=worktree)
    project.covey("land", "a")
    assert project.git("log", "-1", "--format=%an %B") == (
        "Test One\n\n* Two\n\nFixes #4.\n\nSigned-off-by: Test <test@example.com>\n"
        f"Co-authored-by: Other <test@example.com>\nSquashed-From: {head}"
    )
