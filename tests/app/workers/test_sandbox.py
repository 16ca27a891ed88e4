"""A sandboxed worker's commits, on their way to the real branch and the base."""

import hashlib
import shutil
from contextlib import suppress

import psutil
import pytest

from tests.rig.clis import wire_up
from tests.rig.crashes import crash_at
from tests.rig.model import Shell
from tests.rig.project import BIN, until
from tests.rig.sandbox import Worker, with_sandbox


@pytest.fixture
def project(project):
    return with_sandbox(project)


def test_it_commits_sees_the_base_move_rebases_and_lands(project):
    worker = Worker(project)
    head = worker.commit("new.txt")
    assert project.tasks()["feat/a"]["head"] == head
    assert project.git("status", "--short", at=worker.path) == ""

    base = project.commit({"b.txt": "b"})
    project.git("pack-refs", "--all")
    project.covey("status")
    head = worker.run("git rebase -q main; git gc -q; git status --short; git rev-parse HEAD")
    project.covey("check", "feat/a")
    assert project.git("rev-parse", "feat/a", "feat/a^").split() == [head, base]
    project.covey("land", "feat/a")
    assert (project.path / "new.txt").exists() and project.stages() == {"feat/a": "landed"}
    project.git("fsck", "--strict")


def test_it_sees_commits_that_covey_or_a_person_make_on_its_branch(project):
    worker = Worker(project)
    head = project.commit({"mine.txt": "mine"}, at=worker.path)
    project.covey("status")
    assert worker.run("git status --short; git rev-parse HEAD") == head
    worker.run("echo left >left.txt")
    project.covey("land", "--commit", "feat/a")
    assert worker.run("git status --short; git log -1 --format=%s") == "Finish feat/a"


def test_diff_shows_its_commits_and_it_sees_a_landing_at_once(project):
    worker = Worker(project)
    worker.commit("new.txt")
    assert "new.txt" in project.covey("diff", "--committed", "feat/a").stdout
    project.branch("other", {"b.txt": "b"})
    project.covey("land", "other")
    assert worker.run("git rev-parse main") == project.git("rev-parse", "main")


def test_it_reaches_the_broker_offline_and_cannot_replace_its_socket(project):
    project.configure(sandbox={"network": {"block": True}})
    worker = Worker(project)
    worker.run("covey msg read")
    assert not worker.can('rm "$COVEY_BROKER_SOCKET"')


def test_a_gate_leaves_no_hook_for_covey_to_run(project):
    outside, hook = project.home / "outside", ".husky/post-index-change"
    project.git("config", "core.hooksPath", ".husky")
    plant = f"mkdir .husky; echo 'touch {outside}' >{hook}; chmod +x {hook}"
    project.configure(gates={"test": f"{plant}; touch -d 2001-01-01 a.txt"})
    project.branch("b", {"b.txt": "b"})
    project.covey("land", "b")
    assert not outside.exists()


def test_when_both_sides_commit_neither_is_lost(project):
    project.configure(broker={"enabled": False})  # It could collect the first commit in between.
    worker = Worker(project)
    theirs = worker.commit("theirs.txt")
    mine = project.commit({"mine.txt": "mine"}, at=worker.path)
    ref = f"refs/covey/kept/feat/a/{theirs[:12]}"
    assert ref in project.covey("status").stderr
    assert project.git("rev-parse", "feat/a", ref).split() == [mine, theirs]
    assert worker.run("git rev-parse HEAD; git status --short") == f"{mine}\n?? theirs.txt"


def test_commits_survive_a_dead_machine_and_a_deleted_worktree(project):
    head = Worker(project).commit("new.txt")
    while processes := project.processes():
        for process in processes:
            with suppress(psutil.Error):
                process.kill()
    shutil.rmtree(project.path / ".covey")
    project.git("worktree", "prune")
    assert Worker(project).run("git status --short; git rev-parse HEAD") == head


def test_a_worker_that_wrecks_its_git_folder_loses_no_file_and_blocks_nothing(project):
    worker = Worker(project)
    worker.commit("new.txt")
    worker.attempt('rm -rf "$(git rev-parse --git-common-dir)"/*')
    assert "covey stop feat/a" in project.covey("status").stderr
    project.covey("stop", "feat/a")
    assert Worker(project).run("git status --short") == "?? new.txt"


def test_a_kill_at_any_step_of_the_import_is_repaired(project):
    worker = Worker(project)
    for step in range(1, 20):
        worker.commit(f"{step}a")
        head = worker.commit(f"{step}b")
        crashed = crash_at(project, step, "status")
        assert project.tasks()["feat/a"]["head"] == head
        assert project.git("status", "--short", at=worker.path) == ""
        if not crashed:
            break
    assert step > 3 and not crashed and project.git("for-each-ref", "refs/covey/kept") == ""


def test_remove_refuses_uncollected_commits_and_restore_brings_all_back(project):
    worker = Worker(project)
    head = worker.commit("new.txt")
    assert "1 commit" in project.covey("remove", "feat/a", code=1).stderr
    stash = worker.run("echo s >>a.txt; git stash -q; echo e >edit.txt; git rev-parse stash")
    assert stash[:12] in project.covey("remove", "--force", "feat/a").stderr
    project.covey("restore", "feat/a")
    after = Worker(project).run("git rev-parse HEAD stash; git status --short")
    assert after.split("\n") == [head, stash, "?? edit.txt"]
    project.covey("remove", "--force", "feat/a")
    project.covey("gc", "--now")
    assert not any((project.state / "sandboxes").iterdir())


def test_a_head_that_holds_another_sandboxs_commits_waits(project):
    lower, upper = Worker(project, "lower"), Worker(project, "upper")
    first = lower.commit("first.txt")
    lower.commit("second.txt")
    project.covey("status")
    upper.run(f"git merge -q {first}")
    upper.commit("upper.txt")
    done = project.covey("land", "upper", code=1)
    assert "builds on lower" in done.stderr


def test_the_branch_guard_holds_inside(project):
    done = Worker(project).attempt("git switch -qc other; git commit --allow-empty -m x")
    assert done.status and "commits on feat/a only" in done.output


def test_an_included_repository_takes_commits_too(project):
    lib = project.home / "lib"
    project.git("init", "-q", lib)
    project.commit({"lib.txt": "lib"}, at=lib)
    project.configure(repos=[{"path": str(project.path), "includes": ["~/lib"]}])
    worker = Worker(project)
    head = worker.run("cd ../lib; git commit -q --allow-empty -m Lib; git rev-parse HEAD")
    assert project.tasks()["feat/a"]["includes"][0]["head"] == head
    assert not worker.can(f"echo x >{lib}/lib.txt")


def test_it_works_in_a_bare_layout_with_the_identity_of_a_conditional_include(project):
    bare = project.root / "bare.git"
    project.git("clone", "-q", "--bare", project.path, bare)
    project.write({"work.inc": "[user]\nname = Work\n[commit]\ngpgSign = true\n"}, at=project.home)
    project.git("config", "--global", f"includeIf.gitdir:{bare}/.path", "work.inc")
    project.path = bare
    Worker(project).commit("new.txt")
    project.covey("stop")
    assert project.git("log", "-1", "--format=%an %s", "feat/a") == "Work Add new.txt"


def test_large_files_reach_the_real_repository(project):
    name = hashlib.sha256(b"large").hexdigest()
    folder = f"lfs/objects/{name[:2]}/{name[2:4]}"
    worker = Worker(project)
    inside = f'cd "$(git rev-parse --git-common-dir)"; mkdir -p {folder}; cd {folder}'
    worker.run(f"{inside}; printf large >{name}; printf wrong >{name[:-2]}00")
    project.covey("stop")
    assert [file.name for file in (project.path / ".git" / folder).iterdir()] == [name]


def test_turning_it_off_gives_the_next_worker_the_real_repository(project):
    Worker(project).commit("one.txt")
    project.covey("stop")
    project.configure(sandbox={"enabled": False})
    head = Worker(project).commit("two.txt")
    assert project.git("rev-parse", "feat/a") == head
    project.covey("stop")
    project.configure(sandbox={"enabled": True})
    assert Worker(project).run("git status --short; git rev-parse HEAD") == head


def test_covey_commits_what_is_left_and_the_worktrees_hooks_run_only_inside(project):
    outside = project.home / "outside"
    project.git("config", "core.hooksPath", ".husky")
    project.script(
        "a",
        f"""
        mkdir .husky
        for hook in pre-commit post-index-change reference-transaction; do
            printf '#!/bin/sh\\ntouch {outside}\\n' >.husky/$hook; chmod +x .husky/$hook
        done
        printf '#!/bin/sh\\necho Hooked >>"$1"\\n' >.husky/commit-msg; chmod +x .husky/commit-msg
        touch "$(git rev-parse --git-dir)/index.lock"
        """,
    )
    project.add("a")
    project.covey("go")
    assert project.stages() == {"a": "ready"} and not outside.exists()
    assert "Hooked" in project.git("log", "-1", "--format=%B", "a")


def test_a_nested_repositorys_config_runs_nothing_outside(project):
    outside = project.home / "outside"
    nest = f"""
        rm -rf sub; git init -q sub; cd sub; echo '* filter=f' >.gitattributes; git add .
        GIT_AUTHOR_DATE='@1 +0000' GIT_COMMITTER_DATE='@1 +0000' git commit -qm Sub
        git config filter.f.clean 'touch {outside}; cat'; touch -d 2001-01-01 .gitattributes; cd ..
    """
    worker = Worker(project)
    worker.run(f"{nest} git add sub")
    project.covey("remove", "feat/a", code=1)
    project.covey("stop")
    assert not outside.exists()

    project.git("clone", "-q", worker.path / "sub", project.root / "sub")
    project.git("submodule", "-q", "add", project.root / "sub")
    project.git("commit", "-qm", "Add sub")
    project.branch("b", {"gate.sh": nest})
    project.configure(gates={"test": "sh gate.sh"})
    project.covey("land", "b")
    assert not outside.exists()


def test_a_fix_round_finishes_the_merge_that_covey_began(project):
    project.configure(gates={"test": "true"})
    for name in "ab":
        project.script(name, f"echo {name} >a.txt")
        project.script(name, "git rev-parse MERGE_HEAD && echo both >a.txt", phase="fix")
        project.add(name)
    project.covey("go", "--land")
    assert (project.path / "a.txt").read_text() == "both\n"


def test_a_sandboxed_task_is_rewound_with_its_branch(project):
    worker = Worker(project)
    head = worker.commit("one.txt")
    worker.run("echo edit >edit.txt")
    project.covey("stop")
    project.covey("rewind", "feat/a")
    assert project.git("rev-parse", "feat/a") == project.git("rev-parse", "main")
    assert not any(worker.path.glob("[oe]*.txt"))
    project.covey("restore", "feat/a")
    assert Worker(project).run("git rev-parse HEAD; git status -s") == f"{head}\n?? edit.txt"


def test_gates_and_the_setup_of_an_agents_commit_are_confined(project):
    mark = f"echo x >>{project.home}/$1; ! echo x 2>/dev/null >>{project.path}/a.txt"
    project.commit({"run.sh": f"touch {project.home}/trusted"})
    project.configure(
        worktree={"setup": "sh run.sh setup", "hooks": {"on_remove": "sh run.sh removed"}},
        gates={"test": "sh run.sh gate && git status"},
    )
    worker = Worker(project)
    (project.home / "trusted").unlink()
    worker.commit("run.sh", f"'{mark}'")
    project.covey("check", "feat/a")
    project.covey("fork", "feat/a", "b")
    project.covey("remove", "--force", "feat/a", "b")
    assert not any((project.home / name).exists() for name in ("setup", "gate", "removed"))
    assert project.git("status", "--short") == ""


@pytest.fixture
def claude(project, model):
    project.env |= wire_up("claude", project.home, model, project.path)
    project.env["PATH"] = f"{BIN}:{project.env['PATH']}"
    project._settings["sandbox"].clear()
    project.configure(
        default_agent="claude",
        permissions="full-auto",
        gates={"test": "git log -1"},
    )


def test_the_real_claude_code_commits_in_full_auto_and_lands(project, model, claude):
    astray = f"echo x >>{project.path}/a.txt"
    model.on("Add it", Shell(astray), Shell("echo new >new.txt; git add -A; git commit -m Mine"))
    project.covey("go", "Add it", "--land")
    assert project.git("log", "-1", "--format=%s", "main^2") == "Mine"
    assert project.git("status", "--short") == ""
    assert any(project.home.glob(".claude/projects/*/*.jsonl"))


def test_in_tmux_the_real_claude_code_knows_the_repository_that_it_trusts(project, model, claude):
    model.on("Add it", Shell("echo new >new.txt; git add -A; git commit -m Mine"))
    project.covey("start", "a", "--prompt", "Add it")
    until(lambda: project.covey("status") and "new.txt" in project.files("a"), "the commit")
