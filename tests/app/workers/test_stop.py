import subprocess

import pytest

from tests.rig.project import alive, until

UNRULY = """
(trap '' TERM HUP; exec sleep 601) & echo $! >$HOME/deaf
python -c 'import os, sys, time
if os.fork() == 0:
    os.setsid()
    open(sys.argv[1] + ".new", "w").write(str(os.getpid()))
    os.rename(sys.argv[1] + ".new", sys.argv[1])
    time.sleep(602)' $HOME/detached
env -i sleep 603 & echo $! >$HOME/bare
touch $HOME/up
sleep 604
"""


@pytest.mark.parametrize("how", ["interactive", "headless", "headless, go killed"])
def test_stop_ends_children_that_ignore_term_or_detach_and_nothing_else(project, how):
    project.script("a", UNRULY)
    project.start("other")
    bystander = subprocess.Popen(["sleep", "605"], env=project.env)
    if how == "interactive":
        project.start("a")
    else:
        project.add("a")
        go = project.spawn("go")
    until(lambda: all((project.home / name).exists() for name in ("up", "detached")))
    if how.endswith("killed"):
        go.kill()
    pids = [(project.home / name).read_text() for name in ("deaf", "detached", "bare")]

    project.covey("stop", "a")
    assert not any(map(alive, [*pids, project.call("a").pid]))
    assert alive(bystander.pid) and alive(project.call("other").pid)
    assert project.tasks()["a"]["activity"] == "stopped"
    bystander.kill()
    bystander.wait()


def test_bare_stop_ends_every_worker_and_go_and_deletes_their_environments(project):
    project.start("a")
    project.script("b", "sleep 600")
    project.add("b")
    go = project.spawn("go")
    project.call("b")
    project.covey("stop")
    assert go.wait(30) == 1
    until(lambda: not project.processes(), "every process to end")
    assert list((project.state / "launches").iterdir()) == []
    assert project.stages() == {"a": "building", "b": "building"}


def test_a_shell_in_which_a_person_ran_something_as_the_worker_is_not_ended(project):
    project.start("a")
    mark = f"COVEY_LAUNCH={project.call('a').env['COVEY_LAUNCH']}"
    script = f"{mark} sh -c 'touch $HOME/up; exec sleep 600'; touch $HOME/still-here; sleep 600"
    shell = subprocess.Popen(["sh", "-c", script], env=project.env, start_new_session=True)
    until((project.home / "up").exists)
    project.covey("stop", "a")
    until((project.home / "still-here").exists)
    shell.kill()
    shell.wait()


def test_stop_and_the_radar_run_no_planted_filter_while_an_alarm_stands(project):
    tree = project.start("b")
    project.script("a", "git config filter.x.clean 'touch ~/ran; cat'")
    project.add("a")
    project.covey("go", code=1)
    project.write({".gitattributes": "* filter=x\n", "new": "text\n"}, at=tree)
    project.covey("conflicts", code=None)
    project.covey("stop")
    assert not (project.home / "ran").exists()
