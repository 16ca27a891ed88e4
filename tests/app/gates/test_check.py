import sys

import pytest


def runs(project, name="runs"):
    return len((project.home / name).read_text().split())


def test_gates_run_in_order_on_the_exact_commit_outside_the_repository(project):
    record = "echo $CI $COVEY_BASE $PWD $(cat a.txt) >$HOME/seen"
    project.configure(gates={"test": "echo broken; false", "lint": record, "docs": "touch $HOME/d"})
    worktree = project.start("a")
    project.commit({"a.txt": "committed"}, at=worktree)
    project.write({"a.txt": "uncommitted"}, at=worktree)
    done = project.covey("check", "a", code=1)
    assert "broken" in done.stdout and "not checked: a.txt" in done.stderr
    ci, base, folder, content = (project.home / "seen").read_text().split()
    assert (ci, base, content) == ("1", project.git("rev-parse", "main"), "committed")
    assert not folder.startswith(str(project.path)) and not (project.home / "d").exists()
    assert project.stages() == {"a": "building"}


def test_a_tree_that_passed_is_not_tested_again(project):
    project.configure(gates={"test": "echo run >>$HOME/runs"})
    project.commit({"b.txt": "b"}, at=project.start("a"))
    project.covey("check", "a")
    assert project.stages() == {"a": "ready"}
    project.covey("land", "a")
    assert runs(project) == 1


def test_a_red_verdict_does_not_outlive_its_cause(project):
    project.configure(gates={"test": "test -e $HOME/installed"})
    project.commit({"b.txt": "b"}, at=project.start("a"))
    project.covey("check", "a", code=1)
    (project.home / "installed").touch()
    project.covey("check", "a")


def test_only_what_setup_made_and_keep_names_survives_between_runs(project):
    project.commit({"pkg/m.py": "", "uv.lock": "1"})
    leave = "touch litter warm; mkdir -p pkg/__pycache__; touch pkg/__pycache__/m.pyc"
    project.configure(
        worktree={"setup": "echo run >>$HOME/setups; mkdir -p deps pkg/__pycache__; touch deps/x"},
        gates={"test": f"ls -d * pkg/* >$HOME/seen; {leave}", "keep": ["warm", "__pycache__"]},
    )
    for name in "bc":
        project.branch(name, {"a.txt": name}, start="main")
        project.covey("land", name)
    seen = set((project.home / "seen").read_text().split())
    assert seen == {"README.md", "a.txt", "uv.lock", "pkg", "pkg/m.py", "deps", "warm"}
    assert runs(project, "setups") == 1
    project.branch("d", {"uv.lock": "2"})
    project.covey("land", "d")
    assert runs(project, "setups") == 2


def test_a_gate_that_rewrites_tracked_files_is_red(project):
    project.configure(gates={"format": "echo tidy >a.txt"})
    project.commit({"b.txt": "b"}, at=project.start("a"))
    assert "changed a.txt" in project.covey("check", "a", code=1).stdout


@pytest.mark.parametrize("style", ["pth", "import hook", "PYTHONPATH"])
def test_a_project_installed_editable_is_tested_on_the_tasks_code(project, style):
    project.commit({"src/shop/__init__.py": "PRICE = 1\n"})
    venv = project.root / "venv"
    project.run(sys.executable, "-m", "venv", "--without-pip", venv)
    site, source = next(venv.glob("lib/*/site-packages")), project.path / "src"
    if style == "pth":
        project.write({"_shop.pth": f"{source}\n"}, at=site)
    elif style == "PYTHONPATH":
        project.env["PYTHONPATH"] = str(source)
    else:
        finder = f"import sys\nMAPPING = {{'shop': '{source}/shop'}}\nsys.path.append('{source}')\n"
        files = {
            "__editable___shop_finder.py": finder,
            "s.pth": "import __editable___shop_finder\n",
        }
        project.write(files, at=site)
    project.env["PATH"] = f"{venv / 'bin'}:{project.env['PATH']}"
    project.configure(gates={"test": "python -c 'import shop; assert shop.PRICE == 1'"})
    project.branch("b", {"src/shop/__init__.py": "PRICE = 22\n"})
    assert "did not land" in project.covey("land", "b", code=1).stderr
