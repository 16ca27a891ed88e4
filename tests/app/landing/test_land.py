import pytest

from tests.rig.crashes import crash_at
from tests.rig.project import need, until, wait_for_file

TEST = "[ ! -e BAD ] && ! { [ -e PAIR_A ] && [ -e PAIR_B ]; }"


@pytest.fixture(autouse=True)
def gate(project):
    project.configure(gates={"test": TEST})


def test_any_local_branch_lands_and_the_main_checkout_follows(project):
    head = project.branch("b", {"b.txt": "b", "README.md": None})
    project.covey("land", "b")
    assert project.git("rev-parse", "main^2") == head
    assert project.git("status", "--porcelain") == "" and (project.path / "b.txt").exists()
    assert "already" in project.covey("land", "b").stdout


def test_the_merged_tree_is_tested_before_the_base_moves(project):
    for name in ("PAIR_A", "BAD", "good", "PAIR_B"):
        project.branch(name, {name: ""})
    results = project.json("land", "PAIR_A", "BAD", "good", "PAIR_B", code=1)["results"]
    assert [each["result"] for each in results] == ["landed", "red", "landed", "red"]
    assert project.files() == ["PAIR_A", "README.md", "a.txt", "good"]


def test_no_side_of_a_conflict_is_picked(project):
    project.write({".gitattributes": "a.txt merge=union\n"})  # Uncommitted, so not the base's rule.
    for name in "bc":
        project.branch(name, {"a.txt": f"one\n{name}\nthree\n"})
    assert "conflicts with b in a.txt" in project.covey("land", "b", "c", code=1).stderr
    assert project.git("show", "main:a.txt") == "one\nb\nthree"


def test_the_bases_own_merge_rules_apply(project):
    project.commit({".gitattributes": "a.txt merge=union\n"})
    for name in "bc":
        project.branch(name, {"a.txt": f"one\n{name}\nthree\n"})
    project.covey("land", "b", "c")
    assert project.git("show", "main:a.txt") == "one\nb\nc\nthree"


def test_landing_keeps_uncommitted_edits_in_the_main_checkout(project):
    project.branch("b", {"b.txt": "b"})
    project.branch("a", {"a.txt": "theirs"})
    project.write({"a.txt": b"mine\r\n\xff"})
    project.covey("land", "b")
    assert "uncommitted changes to a.txt" in project.covey("land", "a", code=1).stderr
    assert (project.path / "a.txt").read_bytes() == b"mine\r\n\xff"
    assert project.git("show", "main:a.txt") == "one\ntwo\nthree"


@pytest.mark.parametrize(("mine", "theirs"), [("x", "x"), ("x", "x/y"), ("x/y", "x")])
def test_an_ignored_file_in_the_way_is_not_overwritten(project, mine, theirs):
    project.branch("b", {theirs: "theirs"})
    project.write({".git/info/exclude": "x\n", mine: "mine"})
    project.covey("land", "b", code=1)
    assert (project.path / mine).read_text() == "mine"


def test_the_base_moves_while_another_branch_is_checked_out(project):
    project.commit({"b.txt": "b"}, at=project.start("b"))
    project.git("switch", "-qc", "side")
    project.covey("land", "b")
    assert "b.txt" in project.files() and "b.txt" not in project.files("side")
    assert project.git("status", "--porcelain") == ""


def test_a_base_under_rebase_is_waited_for(project):
    project.commit({"b.txt": "b"}, at=project.start("b"))
    project.commit({"c.txt": "c"})
    project.git("rebase", "-q", "--exec", "false", "HEAD^", code=1)
    assert "rebase of main" in project.covey("land", "b", code=1).stderr
    project.git("rebase", "--continue")
    project.covey("land")
    assert project.stages() == {"b": "landed"}


def test_a_base_that_moves_during_the_gates_is_tested_again(project):
    wait = wait_for_file(project.home / "on")
    project.configure(gates={"test": f"touch $HOME/testing; {wait}; {TEST}"})
    project.branch("b", {"PAIR_A": ""})
    landing = project.spawn("land", "b")
    until((project.home / "testing").exists)
    moved = project.commit({"PAIR_B": ""})
    (project.home / "on").touch()
    assert landing.wait(60) == 1
    assert project.git("rev-parse", "main") == moved


def test_nobody_is_blamed_for_a_red_base_and_its_repair_can_land(project):
    project.commit({"BAD": ""})
    project.commit({"b.txt": "b"}, at=project.start("b"))
    project.branch("repair", {"BAD": None})
    assert "main is red already" in project.covey("land", "b", code=1).stderr
    assert project.stages() == {"b": "approved"}
    project.covey("land", "repair")
    project.covey("land")
    assert project.stages() == {"b": "landed"}


def test_a_new_commit_voids_an_approval(project):
    worktree = project.start("a")
    project.commit({"b.txt": "b"}, at=worktree)
    project.covey("approve", "a", "--head", "0000000", code=1)
    assert "b.txt" in project.covey("approve", "a").stdout
    project.commit({"c.txt": "c"}, at=worktree)
    assert "No task is approved" in project.covey("land").stdout
    assert project.stages() == {"a": "building"}


def test_all_needs_a_yes_for_what_is_only_ready(project):
    project.covey("go", "One")
    project.covey("land", "--all", code=2)
    project.covey("land", "--all", "--yes")
    assert project.stages() == {"covey/one": "landed"}


def test_uncommitted_work_of_the_task_is_named_or_taken_along(project):
    project.write({"draft.txt": "x"}, at=project.start("a"))
    assert "draft.txt" in project.covey("diff", "a").stdout
    assert "draft.txt" in project.covey("land", "a", code=1).stderr
    project.covey("land", "a", "--commit")
    assert "draft.txt" in project.files()


def test_a_head_with_another_tasks_unapproved_commits_waits(project):
    lower, upper = project.start("lower"), project.start("upper")
    project.commit({"lower.txt": "1"}, at=lower)
    project.git("merge", "-q", "lower", at=upper)
    project.commit({"upper.txt": "1"}, at=upper)
    project.commit({"lower.txt": "2"}, at=lower)
    assert "builds on lower" in project.covey("land", "upper", code=1).stderr
    project.covey("land", "upper", "lower", code=None)
    assert project.stages() == {"lower": "landed", "upper": "landed"}


@pytest.mark.parametrize("how", [["merge", "a"], ["merge", "--squash", "a"], ["cherry-pick", "a"]])
def test_a_branch_that_reached_the_base_some_other_way_is_landed_until_it_has_more(project, how):
    worktree, idle = project.start("a"), project.start("idle")
    project.commit({"b.txt": "b"}, at=worktree)
    project.commit({"c.txt": "c"})
    project.git(*how)
    project.git("commit", "-qm", "Squash", code=None)
    project.git("merge" if len(how) > 2 else "rebase", "-q", "main", at=idle)
    assert project.stages() == {"a": "landed", "idle": "building"}
    project.commit({"more.txt": "more"}, at=worktree)
    assert project.stages()["a"] == "building"


def test_merges_are_signed_if_the_user_signs(project):
    key = project.home / "key"
    project.run(need("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", key)
    project.branch("b", {"b.txt": "b"})
    for setting in (("gpg.format", "ssh"), ("user.signingKey", key), ("commit.gpgSign", "yes")):
        project.git("config", *setting)
    project.covey("land", "b")
    assert "BEGIN SSH SIGNATURE" in project.git("cat-file", "commit", "main")


def test_landing_survives_being_killed_at_each_step(project):
    project.write({"README.md": "the person's edit"})
    worktree, step, killed = project.start("a"), 0, True
    while killed:
        step += 1
        project.commit({f"{step}.txt": "x"}, at=worktree)
        killed = crash_at(project, step, "land", "a")
        stage = project.stages()["a"]
        assert (stage == "landed") == (f"{step}.txt" in project.files())
        assert project.git("status", "--porcelain") == " M README.md"
        project.covey("land", "a")
        assert project.git("rev-list", "--count", "--merges", "main") == str(step)
    assert step > 6


def with_smudge(project, command):
    project.commit({".gitattributes": "z.* filter=odd\n"})
    project.branch("b", {"a.txt": "new", "m.txt": "new", "z.txt": "new"})
    for key, value in (("smudge", command), ("clean", "cat"), ("required", "true")):
        project.git("config", f"filter.odd.{key}", value)


def test_a_filter_that_fails_leaves_the_main_checkout_as_it_was(project):
    with_smudge(project, f'[ "$PWD" != "{project.path}" ] && cat')
    project.covey("land", "b", code=1)
    assert project.git("status", "--porcelain") == "" and "z.txt" not in project.files()


def test_a_landing_killed_while_it_writes_files_is_finished_and_later_edits_stay(project):
    wait = f"touch $HOME/writing; {wait_for_file(project.home / 'on')}"
    with_smudge(project, f'if [ "$PWD" = "{project.path}" ]; then {wait}; fi; cat')
    landing = project.spawn("land", "b")
    until((project.home / "writing").exists)
    landing.kill()
    project.write({"a.txt": "edited since"})
    status = project.spawn("status")
    (project.home / "on").touch()
    assert status.wait(60) == 0
    assert project.git("status", "--porcelain") == " M a.txt" and "z.txt" in project.files()
