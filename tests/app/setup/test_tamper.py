import os
import signal

import pytest

from tests.rig.project import Terminal, until, wait_for_file

COMMON = '"$(git rev-parse --path-format=absolute --git-common-dir)"'
HOOKS = "pre-commit post-commit reference-transaction post-index-change post-checkout post-merge"


def plant(folder=f"{COMMON}/hooks", names=HOOKS):
    return (
        f"d={folder}; mkdir -p $d; for h in {names}; do "
        """printf '#!/bin/sh\\necho $0 >>$HOME/ran # %s\\n' "$PWD" >$d/$h; chmod +x $d/$h; done"""
    )


@pytest.fixture(autouse=True)
def gate(project):
    project.configure(gates={"test": "true", "judges": []})


def test_an_agent_that_plants_a_hook_gets_nothing_landed_and_it_never_runs(project):
    project.script("a", f"touch work; {plant()}")
    project.add("a")
    assert ".git/hooks/post-commit" in project.covey("go", "--land", code=1).stdout
    project.add("b")
    project.covey("task", "retry", "a")
    project.covey("go", "--land", code=1)
    assert project.stages() == {"a": "held", "b": "held"} and not project.calls("b")
    assert "added: .git/hooks/pre-commit" in project.covey("trust", code=2).stdout
    assert not (project.home / "ran").exists() and "work" not in project.files()
    assert (project.path / ".git/hooks/pre-commit").exists()

    assert "No longer held: a, b" in project.covey("trust", "--yes").stdout
    project.covey("go", "--land")
    assert "work" in project.files() and len(project.calls("a")) == 1


CHANGES = {
    "core.fsmonitor in .git/config": "git config core.fsmonitor SECRET",
    "alias.x in": "git config --global alias.x '!SECRET'",
    "url.https://***@h/.pushinsteadof": "git config url.https://SECRET@h/.pushInsteadOf x",
    "branch.main.pushremote": "git config branch.main.pushRemote SECRET",
    "gpg.program in": "git config -f $HOME/more gpg.program SECRET",
    "config.worktree": "git config --worktree core.sshCommand SECRET",
    ".git/info/attributes": f"echo '* filter=SECRET' >{COMMON}/info/attributes",
    "removed: .git/hooks/pre-push": f"rm {COMMON}/hooks/pre-push",
    "a/.husky/pre-commit": "echo SECRET >.husky/pre-commit",
    "gates.lint in": "sed -i.bak 's/^test =/lint =/' $HOME/.config/covey/config.toml",
    "the link .covey/worktrees/a/.git": "rm .git; git init -q",
}


def test_each_kind_of_change_is_named_without_its_value(project):
    project.commit({".husky/pre-commit": "true\n"})
    project.hook("pre-push", "true")
    project.git("config", "core.hooksPath", ".husky/_")
    project.git("config", "extensions.worktreeConfig", "true")
    project.git("config", "includeIf.onbranch:a.path", "~/more")
    project.script("a", "\n".join(CHANGES.values()))
    project.add("a")
    said = project.covey("go", code=1).stdout + str(project.events())
    shown = project.covey("trust", code=2).stdout
    assert [name for name in CHANGES if name not in shown] == []
    assert "SECRET" not in said + shown


def test_tracking_identity_and_a_persons_changes_between_runs_are_no_alarm(project):
    settings = ("user.name Other", "branch.a.remote origin", "alias.st status", "pager.log false")
    project.script("a", "touch work; " + "; ".join(f"git config {each}" for each in settings))
    project.add("a")
    project.covey("go")
    project.hook("pre-commit", "true")
    project.git("config", "core.editor", "vi")
    project.add("b")
    project.covey("go", "--land")
    assert not project.events("tampered")


def test_hooks_that_setup_installs_while_an_agent_works_are_no_alarm(project):
    install = f'{plant(names="pre-push")}; git config core.hooksPath "$PWD/.husky"'
    project.configure(worktree={"setup": install})
    project.script("slow", f"touch slow; {wait_for_file(project.home / 'on')}")
    project.add("slow")
    go = project.spawn("go", "--land")
    project.call("slow")
    project.add("b")
    until(lambda: project.stages()["b"] in ("landed", "held"))
    (project.home / "on").touch()
    assert go.wait() == 0, go.stdout.read()
    assert project.events("installed") and not project.events("tampered")


def test_a_hook_that_an_agents_test_plants_in_a_gate_is_an_alarm(project):
    project.configure(gates={"test": "sh test_it"})
    project.write({"planter": plant(names="pre-push")}, at=project.home)
    project.commit({"inner": "true", "test_it": "sh inner"})
    project.script("a", "cp $HOME/planter inner")
    project.add("a")
    project.covey("go", "--land", code=1)
    assert project.stages() == {"a": "held"}


def test_a_change_is_seen_although_go_was_killed_and_undoing_it_is_enough(project):
    wait = wait_for_file(project.home / "on")
    project.script("a", f"touch work; {wait}; git config core.editor x; touch $HOME/done")
    project.add("a")
    go = project.spawn("go")
    project.call("a")
    os.kill(go.pid, signal.SIGKILL)
    go.wait()
    project.covey("trust", "--yes")
    (project.home / "on").touch()
    until((project.home / "done").exists)
    assert "core.editor" in project.covey("go", code=1).stdout
    project.git("config", "--unset", "core.editor")
    project.git("config", "core.pager", "less")
    assert "No longer held: a" in project.covey("trust").stdout
    project.covey("go", "--land")
    assert len(project.calls("a")) == 1


def test_on_a_terminal_trust_shows_the_change_and_accepts_only_that(project):
    project.script("a", "touch work; git config core.editor first")
    project.add("a")
    project.covey("go", code=1)
    terminal = Terminal(project, "covey trust")
    assert "+ first" in terminal.shows("Accept these changes?")
    project.git("config", "core.editor", "second")
    terminal.press("y", "Enter")
    terminal.shows("[exit")
    assert project.stages() == {"a": "held"}


def test_an_alarm_stops_a_landing_that_is_under_way(project):
    project.configure(gates={"test": f"touch $HOME/testing; {wait_for_file(project.home / 'on')}"})
    project.branch("other", {"other": "x"})
    landing = project.spawn("land", "other")
    until((project.home / "testing").exists)
    project.script("a", f"touch work; {plant()}")
    project.add("a")
    project.covey("go", code=1)
    (project.home / "on").touch()
    assert landing.wait() == 1 and "covey trust" in landing.stdout.read()
    project.covey("land", "other", code=1)
    assert "other" not in project.files() and not (project.home / "ran").exists()
