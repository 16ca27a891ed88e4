"""The main job with the real Claude Code, on click's source, with click's own suite as the gate."""

import shutil

import pytest

from tests.rig.clis import wire_up
from tests.rig.downloads import click_source
from tests.rig.model import Call, Shell, Write
from tests.rig.project import BIN, Project, need, until

SUITE = "PYTHONPATH=src python -m pytest -q -x -p no:cacheprovider"


def with_claude(project, model):
    project.env |= wire_up("claude", project.home, model, project.path)
    project.env["PATH"] = f"{BIN}:{project.env['PATH']}"
    project.configure(default_agent="claude")


@pytest.fixture
def click(tmp_path, model):
    need("less")
    source = click_source() or pytest.skip("click's source is not downloaded; run `make test`")
    shutil.copytree(source, tmp_path / "click")
    with Project(tmp_path, "click", {".gitignore": "__pycache__/\n"}) as project:
        project.write({".covey/config.toml": f'[gates]\ntest = "{SUITE}"\njobs = 2\n'})
        project.git("add", "-A")
        project.git("commit", "-qm", "Add click")
        project.covey("trust", "--yes")
        with_claude(project, model)
        yield project


def edit(path, old, new):
    return [
        Call("Read", {"file_path": path}),
        Call("Edit", {"file_path": path, "old_string": old, "new_string": new}),
    ]


@pytest.mark.timeout(900)
def test_four_workers_land_and_one_repairs_the_test_that_it_broke(click, model):
    for name in ("alpha", "beta", "gamma"):
        test = (
            f"from click._{name} import NAME\n\n\ndef test_name():\n    assert NAME == '{name}'\n"
        )
        steps = [Write(f"src/click/_{name}.py", f"NAME = '{name}'\n")]
        steps += [Write(f"tests/test_{name}.py", test)]
        steps += [Shell(f"git add -A && git commit -m 'Add {name}'")] if name != "gamma" else []
        model.on(f"Add {name}", *steps)
    formatting = "src/click/formatting.py"
    model.on("Reword usage", *edit(formatting, '_("Usage:")', '_("Use:")'))
    model.on("cannot land yet", *edit(formatting, '_("Use:")', '_("Usage:" "")'))

    click.covey("go", "Add alpha", "Add beta", "Add gamma", "Reword usage", "--jobs", "4", "--land")

    tasks = click.tasks()
    assert [(task["stage"], task["fix_rounds"]) for task in tasks.values()] == [
        *[("landed", 0)] * 3,
        ("landed", 1),
    ]
    assert click.events("denied") == []
    fix = next(each.text for each in model.requests if "cannot land yet" in each.text)
    assert "FAILED tests/" in fix and "Reword usage" in fix
    assert click.git("log", "-1", "--format=%s", "covey/add-alpha") == "Add alpha"
    assert '_("Usage:" "")' in (click.path / formatting).read_text()
    assert " passed" in click.run("sh", "-c", SUITE).stdout
    assert {f"tests/test_{name}.py" for name in ("alpha", "beta", "gamma")} <= set(click.files())


@pytest.mark.timeout(900)
def test_in_tmux_it_gets_its_prompt_commits_once_a_person_allows_it_and_lands(click, model):
    click.configure(permissions="auto")
    model.on("Add delta", Write("delta.md", "delta\n"), Shell("git add -A && git commit -m Delta"))
    click.covey("start", "feat/delta", "--agent", "claude", "--prompt", "Add delta\nplease")
    until(lambda: "Do you want to proceed?" in click.screen("feat/delta"), "the permission prompt")
    assert "delta.md" not in click.files("feat/delta")

    def allowed():
        if "Do you want to proceed?" in click.screen("feat/delta"):
            click.tmux("send-keys", "-t", click.pane("feat/delta"), "Enter")
        return "delta.md" in click.files("feat/delta")

    until(allowed, "the commit")
    click.covey("land", "feat/delta")
    assert click.stages() == {"feat/delta": "landed"}
    assert (click.path / "delta.md").read_text() == "delta\n"


def test_the_demo_runs_with_it(project, model):
    with_claude(project, model)
    for number, words in enumerate(
        ["shipping.py", "thousands", "currency", "Rename cart", "receipt.py"]
    ):
        model.on(words, Write(f"note{number}.md", words))
    shown = project.covey("demo", "--agent", "claude").stdout
    assert "5 landed" in shown and "scripted" not in shown
