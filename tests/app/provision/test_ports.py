import shutil
import socket

import pytest

from tests.rig.project import Project

PORTS = {"base": 24000, "stride": 10, "vars": ["PORT", "VITE_PORT"]}


def port(project, name):
    project.start(name)
    return int(project.calls(name)[-1].env["PORT"])


def test_blocks_are_the_lowest_free_and_stay_until_removal(project):
    project.configure(worktree={"ports": PORTS})
    with socket.create_server(("127.0.0.1", 24001)):
        assert [port(project, name) for name in "ab"] == [24010, 24020]
    assert project.call("a").env["VITE_PORT"] == "24011"
    project.covey("stop")
    with socket.create_server(("127.0.0.1", 24020)):
        assert port(project, "b") == 24020
    project.covey("remove", "a")
    assert [port(project, name) for name in "cd"] == [24000, 24010]
    project.covey("restore", "a")
    assert port(project, "a") == 24030
    assert "PORT=24030\n" in (project.worktree("a") / ".env.local").read_text()


def test_repositories_share_no_port_and_a_deleted_one_holds_none(project):
    with Project(project.root, "other") as other:
        project.configure(worktree={"ports": PORTS})
        starts = [project.spawn("start", "a", "b"), other.spawn("start", "c", "d")]
        assert [child.wait() for child in starts] == [0, 0]
        given = {name: int(project.call(name).env["PORT"]) for name in "abcd"}
        assert sorted(given.values()) == [24000, 24010, 24020, 24030]
    shutil.rmtree(other.path)
    assert port(project, "e") == min(given["c"], given["d"])


def test_a_short_stride_is_widened_and_the_last_port_is_the_limit(project):
    project.configure(worktree={"ports": PORTS | {"base": 65532, "stride": 1}})
    assert "using 2" in project.covey("start", "a").stderr
    assert port(project, "b") == 65534
    assert "no block of ports is free" in project.covey("start", "c", code=1).stderr
    assert list(project.tasks()) == ["a", "b"]


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"ports": {"vars": ["PORT"]}}, "needs a base"),
        ({"ports": {"base": 3000, "vars": ["MY-PORT"]}}, "MY-PORT"),
        ({"ports": {"base": 3000, "vars": ["A", "A"]}}, "twice"),
        ({"hooks": {"on_create": "db {worktree_name}"}}, "{worktree_name}"),
    ],
)
def test_wrong_settings_are_named(project, settings, said):
    project.configure(worktree=settings)
    assert said in project.covey("start", "a", code=2).stderr
