import shutil
import socket

import psutil
import pytest

from covey.app.doctor.running import run
from tests.rig.clis import wire_up
from tests.rig.model import Say, Write
from tests.rig.project import BIN, alive, need, until


def checks(project, *args, code=0, **options):
    report = project.json("doctor", *args, code=code, **options)
    assert report["ok"] == (code == 0)
    assert all(row["remedy"] for row in report["checks"] if row["status"] != "ok")
    return {f"{row['group']}/{row['name']}": row for row in report["checks"]}


def troubles(found):
    return {
        k: row["status"] for k, row in found.items() if row["status"] != "ok" and "disk" not in k
    }


def test_a_healthy_project_has_nothing_to_fix_and_is_left_as_it_was(project):
    project.configure(gates={"test": "git status"})
    project.start("a")
    before = project.events("stage")
    found = checks(project)
    assert not troubles(found) and found["broker/broker"]["detail"] == "running"
    assert project.events("stage") == before


def test_outside_a_repository_and_without_git_it_still_reports(project):
    assert troubles(checks(project, at=project.home)) == {"repository/repository": "warn"}
    found = troubles(checks(project, env={"PATH": str(BIN)}, code=1))
    assert (found["tools/git"], found["tools/tmux"]) == ("fail", "warn")


def test_old_tools_and_a_missing_identity_are_named(project):
    project.program("tmux", "echo tmux 3.1c")
    project.program("git", f'[ "$1" = --version ] && echo git version 2.9.5 || {need("git")} "$@"')
    (project.home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    found = checks(project, code=1)
    assert "too old" in found["tools/git"]["detail"] and "too old" in found["tools/tmux"]["detail"]
    assert found["repository/identity"]["status"] == "fail"


@pytest.mark.parametrize("name", ["user", "repository"])
def test_a_broken_config_is_one_failure_among_the_other_checks(project, name):
    file = {"user": "home/.config/covey/config.toml", "repository": "repo/.covey/config.toml"}[name]
    project.write({file: "mouse = true\nmouse ="}, at=project.root)
    found = checks(project, code=1)
    assert [key for key, status in troubles(found).items() if status == "fail"] == [
        f"config/{name}"
    ]
    assert file in found[f"config/{name}"]["detail"] and "tasks/tasks" in found


def test_it_runs_nothing_of_an_untrusted_repository(project):
    project.program("tool", "touch $HOME/ran; echo 1.0", at=project.path)
    project.program("codex", "touch $HOME/ran")
    project.configure(agents={"mine": {"command": "./tool", "info": {"version": ["-v"]}}})
    config = 'agents.claude.command = "./tool"\nagents.codex.env.A = "b"\ngates.test = "codex"'
    project.write({".covey/config.toml": config})
    assert troubles(checks(project)).keys() == {
        *("config/trust", "agents/claude", "agents/codex", "agents/mine")
    }
    assert not (project.home / "ran").exists()
    project.covey("trust", "--yes")
    assert checks(project)["agents/mine"]["detail"].startswith("1.0")


def test_missing_agents_and_programs_fail(project):
    project.program("check.sh", "true", at=project.path)
    project.commit({"plain.sh": "true", ".gitignore": "node_modules"})
    project.program("node_modules/.bin/x", "true", at=project.path)
    gates = {"test": "./check.sh", "lint": "git status && nope", "docs": "./plain.sh"}
    gates |= {"format": "nope || true", "spec": "bin/nowhere", "build": "node_modules/.bin/x"}
    project.configure(gates=gates, go={"agents": "codex"}, worktree={"setup": "nope ci"})
    assert troubles(checks(project, code=1)) == {
        **dict.fromkeys((f"commands/{name}" for name in ("setup", "test", "lint", "docs")), "fail"),
        "commands/format": "warn",
        "commands/spec": "warn",
        "agents/go.agents": "fail",
    }


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_real_agents_login_is_told_without_asking_a_model(project, model, name):
    env = wire_up(name, project.home, model, None)
    assert checks(project, env=env, at=project.home)[f"agents/{name}"]["status"] == "ok"
    shutil.rmtree(project.home / f".{name}")
    found = checks(project, env={"PATH": env["PATH"]}, at=project.home)
    assert found[f"agents/{name}"]["detail"].endswith("not logged in") and not model.requests


def test_a_cli_that_cannot_be_asked_is_judged_by_its_keys_and_files(project):
    project.program("gemini", "echo 1.2.3")
    assert checks(project)["agents/gemini"]["detail"] == "1.2.3; not logged in"
    found = checks(project, env={"GEMINI_API_KEY": "dummy"})["agents/gemini"]
    assert found["detail"] == "1.2.3; has a key in GEMINI_API_KEY"


def test_a_probe_that_hangs_is_ended_with_its_children(project):
    ran = run(["sh", "-c", "sleep 600 & echo $!; wait"], project.env, project.home, 1)
    assert ran.status is None
    until(lambda: not alive(ran.output))


def test_an_uncommitted_workflow_command_is_out_of_reach_of_sibling_worktrees(project):
    project.commit({"openspec/changes/a/tasks.md": "- [ ] 1.1 Bake\n", ".gitignore": ".claude\n"})
    assert "openspec" in checks(project)["specs/specs"]["remedy"]
    command = {".claude/commands/opsx/apply.md": "Apply it"}
    project.write(command)
    project.configure(specs={"type": "openspec"})
    assert checks(project)["specs/workflow"]["status"] == "ok"
    project.configure(worktree_placement="sibling")
    assert checks(project)["specs/workflow"]["status"] == "warn"
    project.commit(command)
    found = checks(project)
    assert found["specs/workflow"]["status"] == "ok" and "1 open" in found["specs/specs"]["detail"]


def test_a_sandbox_that_cannot_be_had_and_a_taken_port_fail(project):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        sandbox = {"enabled": True, "network": {"allow_domains": ["example.com"]}}
        project.configure(sandbox=sandbox, broker={"port": taken.getsockname()[1]})
        found = troubles(checks(project, code=1))
    assert (found["sandbox/sandbox"], found["broker/broker"]) == ("fail", "fail")


def test_stale_tasks_and_orphans_are_shown_and_not_repaired(project):
    gone = project.start("gone")
    project.start("ended")
    shutil.rmtree(gone)
    project.tmux("kill-pane", "-t", project.pane("ended"))
    project.git("worktree", "add", "-q", "-b", "stray", gone.with_name("stray"))
    found = checks(project)
    assert "is gone" in found["tasks/gone"]["detail"] and not gone.exists()
    assert "covey start ended" in found["tasks/ended"]["remedy"]
    assert "covey start stray" in found["tasks/worktrees"]["remedy"]


def live(project, *args, code=0, env=None):
    scratch = project.root / "tmp"
    scratch.mkdir()
    env = {"TMPDIR": str(scratch), **(env or {})}
    found = checks(project, "--live", *args, code=code, env=env, at=project.home)
    assert not list(scratch.glob("covey-*")) and not (project.home / ".local/state/covey").exists()
    for process in psutil.process_iter(["environ"]):
        assert (process.info["environ"] or {}).get("TMPDIR") != str(scratch)
    return {row["name"]: row for row in found.values() if row["group"] == "live"}


def test_live_takes_a_task_all_the_way_and_leaves_nothing(project):
    need("tmux")
    project.configure(gates={"lint": "false"}, land={"via": "push"})
    steps = live(project)
    assert list(steps) == ["repository", "start", "work", "check", "land", "remove"]
    assert not list(project.sockets.iterdir())


def test_live_names_the_step_that_fails(project):
    project.script("trial", "echo Please sign in first >&2; exit 3")
    steps = live(project, "--agent", "stub", code=1)
    assert list(steps) == ["repository", "go"] and "sign in first" in steps["go"]["detail"]


def test_live_with_a_real_agent(project, model):
    env = wire_up("claude", project.home, model, None)
    model.on("trial.txt", Write("trial.txt", "healthy\n"), Say("Done"))
    assert live(project, "--agent", "claude", env=env)["remove"]["status"] == "ok"
