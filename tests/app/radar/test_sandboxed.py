import pytest

from tests.rig.sandbox import Worker, with_sandbox


@pytest.fixture
def project(project):
    return with_sandbox(project)


def test_the_radar_runs_no_filter_of_a_sandboxed_worktree(project):
    ran = project.root / "ran"
    worker = Worker(project)
    project.commit({"a.txt": "by main\n"})
    project.git("config", "filter.mark.clean", f"touch '{ran}'; cat")
    project.git("config", "filter.mark.required", "true")
    worker.run("echo '*.txt filter=mark' >.gitattributes; echo inside >a.txt")
    assert project.json("conflicts")["conflicts"][0]["files"] == ["a.txt"]
    assert not ran.exists()
