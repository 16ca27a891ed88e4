from functools import partial

import pytest

from covey.adapters.git.guard import GitGuard
from tests.rig.project import Project

COMMIT = "git commit -q --allow-empty -m Work"


def guarded(project, name="a", env=None):
    """Runs shell code as a worker for that branch would."""
    worktree = project.root / name.replace("/", "-")
    project.git("worktree", "add", "-q", "-b", name, worktree)
    env = (env or {}) | GitGuard().variables(worktree, name, "main", env or {})
    return partial(project.run, "sh", "-ec", at=worktree, env=env)


def add_remote(project):
    project.git("clone", "-q", "--bare", ".", "../origin.git")
    project.git("remote", "add", "origin", project.root / "origin.git")


@pytest.mark.parametrize("strict", [True, False])
def test_a_started_worker_is_guarded_unless_that_is_turned_off(project, strict):
    project.configure(supervisor={"strict_branch_guard": strict})
    worktree = project.start("a")
    code = f"git switch -qc other; {COMMIT}"
    done = project.run("sh", "-ec", code, at=worktree, env=project.call("a").env, code=None)
    assert ("commits on a only" in done.stderr) == bool(done.returncode) == strict
    project.run("sh", "-ec", COMMIT, at=worktree)


@pytest.mark.parametrize(
    "mistake",
    [
        "git switch -q other; git commit -m Work",
        "git switch -q other; git commit --no-verify -m Work",
        "git switch -q other; git commit --amend -m Work",
        "git checkout -q --orphan fresh; git commit -m Work",
        "git commit -m Work; git update-ref refs/heads/main HEAD",
        "git commit -m Work; git branch -f other",
    ],
)
def test_another_branch_is_not_moved_and_the_work_is_kept(project, mistake):
    project.git("branch", "other")
    worker, before = guarded(project), project.git("rev-parse", "main")
    refusal = worker(f"echo work >new; git add new; {mistake}", code=128)
    assert "commits on a only" in refusal.stderr
    assert project.git("rev-parse", "main", "other").split() == [before, before]
    assert worker("git show :new").stdout == "work\n"


def test_the_base_is_not_pushed_but_the_workers_branch_is(project):
    add_remote(project)
    worker = guarded(project)
    worker(f"{COMMIT}; git push -q origin a")
    for refspec in ("HEAD:main", ":main", "a:b a:refs/heads/main"):
        assert "does not push main" in worker(f"git push origin {refspec}", code=1).stderr
    assert project.git("ls-remote", "origin", "main").startswith(project.git("rev-parse", "main"))


def test_everyday_git_keeps_working(project):
    add_remote(project)
    project.git("config", "rebase.updateRefs", "true")
    worker = guarded(project)
    project.commit({"b.txt": "b"})
    worker(f"""
        echo 1 >one; git add one; git commit -qm One; git branch backup; {COMMIT}
        git rebase -q main; git commit -q --amend --allow-empty -m Again; git tag v1
        echo 2 >one; git stash -q; git stash pop -q; git commit -qam Two
        git fetch -q origin; git gc -q; git branch -qD backup; git reset -q --hard HEAD~
        git init -q scratch; cd scratch; {COMMIT}; git switch -qc any; {COMMIT}
        git init -q --bare ../far.git; git push -q ../far.git main
    """)
    assert {"one", "b.txt"} < set(project.files("a"))


def test_the_users_hooks_get_their_arguments_and_input_and_can_refuse(project):
    add_remote(project)
    worker, heard = guarded(project), project.root / "heard"
    project.hook("commit-msg", 'grep -q Work "$1"')
    project.hook("reference-transaction", f"sed \"s/.* /$1 /\" >>'{heard}'")
    project.hook("pre-push", f"sed \"s/ .*/ $1/\" >>'{heard}'; exit 1")
    worker("git commit --allow-empty -m Wrong", code=1)
    worker(COMMIT)
    worker("git push origin a", code=1)
    expected = {"prepared refs/heads/a", "committed refs/heads/a", "refs/heads/a origin"}
    assert expected <= set(heard.read_text().split("\n"))
    worker(f"git switch -qc other; {COMMIT}", code=128)


def test_a_relative_hooks_path_that_is_set_later_is_followed(project):
    worker = guarded(project)
    hook = 'echo "$0 in $(git config core.hooksPath)"'
    project.program("pre-commit", hook, at=project.root / "a/.husky/_")
    said = worker(f"git config core.hooksPath .husky/_; mkdir sub; cd sub; {COMMIT}").stderr
    assert said == ".husky/_/pre-commit in .husky/_\n"


def test_settings_in_the_environment_are_kept(project):
    hooks = project.program("pre-commit", "echo mine", at=project.root / "hooks").parent
    env = {"GIT_CONFIG_KEY_0": "core.hooksPath", "GIT_CONFIG_VALUE_0": str(hooks)}
    worker = guarded(project, env=env | {"GIT_CONFIG_COUNT": "1"})
    assert worker(COMMIT).stderr == "mine\n"
    worker(f"git switch -qc other; {COMMIT}", code=128)


def test_settings_from_dash_c_are_kept(project):
    project.hook("pre-commit", "git config my.outer; git config my.inner")
    worker = guarded(project, env={"GIT_CONFIG_PARAMETERS": "'my.outer'='1'"})
    assert worker("git -c my.inner=2 commit -q --allow-empty -m Work").stderr == "1\n2\n"


def test_two_repositories_are_guarded_at_once_one_in_place_on_its_base(project, tmp_path):
    add_remote(project)
    with Project(tmp_path, name='it\'s [a] "$(b)" *\\é') as other:
        other.git("switch", "-qc", "x/$(id)'")
        env = GitGuard().variables(project.path, "main", "main", {})
        env |= GitGuard().variables(other.path, "x/$(id)'", "main", env)
        assert GitGuard().variables(project.path, "main", "main", env) == {}
        project.run("sh", "-ec", COMMIT, env=env)
        project.git("push", "origin", "main", env=env, code=1)
        other.run("sh", "-ec", COMMIT, env=env)
        refusal = other.run("sh", "-ec", f"git switch -q main; {COMMIT}", env=env, code=128)
        assert "x/$(id)' only" in refusal.stderr
        project.git("worktree", "add", "-q", "-b", "free", "../free", env=env)
        project.run("sh", "-ec", COMMIT, env=env, at=project.root / "free")
