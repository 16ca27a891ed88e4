import shutil
import sys
from itertools import count

from tests.rig.crashes import crash_at
from tests.rig.project import Project, alive, until, wait_for_file

PORTS = {"base": 25000, "stride": 10, "vars": ["PORT"]}
HOOKS = {
    "on_create": "echo create {worktree_id} >>$HOME/log; db",
    "on_remove": "echo remove {worktree_id} >>$HOME/log",
}
SECRET = "hunter2hunter2"


def call(project, code):
    """Runs use cases, as a command that asks for no trust would."""
    opening = """
from covey.app.gates.checkout import retire_gate_checkouts
from covey.app.tasks.provision import deprovision
from covey.entry.cli.opening import for_report
ctx = for_report()
"""
    return project.run(sys.executable, "-c", opening + code)


def with_hooks(project, db="", **more):
    project.program("db", f"echo 'Making it...'; echo 'URL=pg://u:{SECRET}@db/x?a=b'\n{db}")
    project.configure(worktree={"hooks": HOOKS, "ports": PORTS} | more)


def log(project):
    file = project.home / "log"
    return file.read_text().splitlines() if file.exists() else []


def test_what_on_create_prints_reaches_the_worker_and_no_report(project):
    with_hooks(project, """. ./.env.local; printf 'API="at %s"\\r\\n not=this\\n' $PORT""")
    started = project.covey("start", "feat/a")
    env = project.call("feat/a").env
    assert (env["URL"], env["API"]) == (f"pg://u:{SECRET}@db/x?a=b", "at 25000")
    lines = (project.worktree("feat/a") / ".env.local").read_text().splitlines()
    assert lines[1:-1] == ["PORT=25000", f"URL={env['URL']}", 'API="at 25000"']
    assert project.events("on_create")[0]["variables"] == ["URL", "API"]
    reports = [["status"], ["events"], ["logs", "feat/a"], ["task", "show", "feat/a"]]
    for done in [started, *(project.covey(*words, "--json") for words in reports)]:
        assert SECRET not in done.stdout + done.stderr
    project.covey("stop")
    project.start("feat/a")
    project.covey("remove", "feat/a")
    assert log(project) == ["create feat-a", "remove feat-a"]


def test_a_failing_on_create_is_rolled_back_and_shows_only_stderr(project):
    with_hooks(project, f"echo 'denied for {SECRET}' >&2; exit 3")
    said = project.covey("start", "a", code=1).stderr
    assert "exited with status 3" in said
    assert "denied for [URL]" in said
    assert "Making it" not in said
    assert (project.tasks(), log(project)) == ({}, ["create a", "remove a"])
    assert not list(project.state.glob("jobs/*"))


def test_a_failing_setup_runs_neither_hook(project):
    with_hooks(project, setup="exit 1")
    project.covey("start", "a", code=1)
    assert log(project) == []


def test_a_failing_on_remove_only_warns(project):
    project.configure(worktree={"hooks": {"on_remove": "echo busy >&2; exit 4"}})
    worktree = project.start("a")
    assert "busy" in project.covey("remove", "a").stderr
    assert not worktree.exists()


def test_an_untrusted_on_remove_does_not_run(project):
    project.start("a")
    project.write({".covey/config.toml": '[worktree.hooks]\non_remove = "echo x >$HOME/log"'})
    assert "not trusted" in call(project, "deprovision(ctx, ctx.store.task('a'))").stderr
    assert log(project) == []


def test_on_remove_for_a_deleted_folder_does_not_run_in_the_main_checkout(project):
    project.configure(worktree={"hooks": {"on_remove": "mv README.md $HOME/log"}})
    shutil.rmtree(project.start("a"))
    project.covey("remove", "a", "--force")
    assert log(project) == ["Hello"]
    assert (project.path / "README.md").exists()
    assert "teardown" not in project.git("worktree", "list", "--porcelain").replace(
        str(project.root), ""
    )


def test_a_path_with_shell_syntax_stays_text(tmp_path):
    with Project(tmp_path, "it's $(my) app") as project:
        hook = """printf '%s\\n' {worktree_path} '{worktree_path}' {worktree_id} >$HOME/log"""
        project.configure(worktree_placement="sibling", worktree={"hooks": {"on_create": hook}})
        worktree = str(project.start("a"))
        assert log(project) == [worktree, worktree, "itsmyapp-a"]


def test_on_create_outlives_a_killed_covey_and_its_server_outlives_it(project):
    go = project.home / "go"
    with_hooks(project, f"{wait_for_file(go)}; sleep 600 & echo SERVER=$!")
    child = project.spawn("start", "a")
    until(lambda: log(project))
    child.kill()
    go.touch()
    project.start("a")
    assert alive(project.call("a").env["SERVER"])
    assert log(project) == ["create a"]


def test_setups_run_a_few_at_a_time(project):
    go, busy = project.home / "go", project.home / "busy"
    busy.mkdir()
    setup = f"touch {busy}/$$; {wait_for_file(go)}; ls {busy} | wc -l >>$HOME/log; rm {busy}/$$"
    project.configure(worktree={"setup": setup})
    children = [project.spawn("start", name) for name in "abcde"]
    until(lambda: len(list(busy.iterdir())) >= 4 and len(project.events("worktree")) == 5)
    go.touch()
    assert [child.wait() for child in children] == [0] * 5
    assert max(map(int, log(project))) == 4


def test_what_setup_made_is_not_committed_but_work_beside_it_is(project):
    many = "for n in $(seq 30); do touch deps/$n; done"
    project.configure(worktree={"setup": f"mkdir deps docs; {many}; touch 'docs/a*.md'"})
    project.script("a", "echo mine >docs/about.md")
    project.add("a")
    project.covey("go")
    assert project.files("a") == ["README.md", "a.txt", "docs/about.md"]


def test_gate_checkouts_are_provisioned_refreshed_and_retired(project):
    project.write({".env": "one"})
    with_hooks(project, env={"copy": [".env"]})
    test = "echo $PORT $(cat .env) $(grep -c = .env.local) >>$HOME/log; echo $URL; rm .env*"
    project.configure(gates={"test": test})
    worktree = project.start("a")
    for name in "bc":
        project.commit({name: name}, at=worktree)
        project.covey("check", "a")
    project.write({".env": "two"})
    project.covey("check", "a")
    assert "[URL]" in project.covey("logs", "a").stdout
    call(project, "retire_gate_checkouts(ctx)")
    assert log(project)[1:] == [
        *("create gate-0", "25010 one 2", "25010 one 2", "remove gate-0"),
        *("create gate-0", "25010 two 2", "remove gate-0"),
    ]
    assert not list((project.state / "gates").iterdir())
    project.start("b")
    assert project.call("b").env["PORT"] == "25010"


def test_provisioning_killed_at_any_git_step_is_finished_by_the_next_start(project):
    project.commit({".env.local": "A=1\n"})
    project.write({".env": "one"})
    with_hooks(project, env={"copy": [".env"]})
    for step in count(1):
        name = f"t{step}"
        if not crash_at(project, step, "start", name):
            break
        project.covey("start", name)
        worktree = project.worktree(name)
        assert (worktree / ".env").read_text() == "one"
        assert "PORT=25000\nURL=" in (worktree / ".env.local").read_text()
        project.covey("remove", name)
        assert log(project)[-2:] == [f"create {name}", f"remove {name}"]
