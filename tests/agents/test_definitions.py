"""Agents that are defined by configuration alone."""

import ast
import json
import re
import tomllib
from pathlib import Path

import pytest

import covey
from covey.agents.catalog import builtin
from tests.rig.project import until

MANUAL = Path(__file__).parents[2] / "docs" / "agents.md"
JUDGES = ("review", "audit")
RULE = ".cursor/rules/covey.mdc"


def test_an_unknown_cli_runs_both_ways_from_the_manuals_five_lines(project):
    lines = re.search(r"```toml\n(.*?)```", MANUAL.read_text(), re.S)[1]
    assert len(lines.splitlines()) == 5
    project.write({".config/covey/config.toml": lines}, at=project.home)
    verdicts = json.dumps({judge: {"verdict": "pass", "findings": []} for judge in JUDGES})
    project.program(
        tomllib.loads(lines)["agents"]["mine"]["command"],
        f"[ $COVEY_PHASE = judge ] && exec echo '{verdicts}'\n"
        'if [ "$1" = --batch ]; then cat >told.txt; else echo "heard $1"; exec cat; fi',
    )
    project.covey("start", "one", "--agent", "mine", "--prompt", "Say hello")
    until(lambda: re.search("(?s)heard Say hello.*Your branch is one", project.screen("one")))
    project.add("two", "--agent", "mine", prompt="Write it down")
    project.covey("go")
    assert re.match("(?s)Write it down.*Your branch is two", project.git("show", "two:told.txt"))


def test_a_variant_has_its_parents_keys_and_only_the_options_that_are_set(project):
    groups = [
        {"when": "model", "args": ["-m", "{model}"]},
        {"when": "reasoning_effort", "args": ["--effort={reasoning_effort}"]},
        {"when": "web_search", "args": ["--search"]},
        {"args": ["--batch-only"], "headless": True},
    ]
    variant = {"extends": "stub", "option_args": groups, "env": {"FLAVOUR": "mint"}}
    project.configure(agents={"variant": variant})
    project.start("one", "--agent", "variant", "--model", "big {model}", "--option", "web_search")
    assert project.call("one").args[:-1] == ["-m", "big {model}", "--search", "--session"]
    assert project.call("one").env["FLAVOUR"] == "mint"
    refused = project.covey("start", "two", "--agent", "variant", "-o", "profile=x", code=2)
    assert "has no option profile" in refused.stderr


@pytest.mark.parametrize(
    ("agent", "complaint"),
    [
        ({"extends": "clawd"}, "did you mean claude"),
        ({"extends": "odd"}, "circle"),
        ({"command": "x", "args": ["{modle}"]}, "did you mean model"),
        ({"command": "x", "screen": {"idle": "("}}, "idle is not a regular expression"),
        ({"command": "sh", "dialect": "klingon"}, "no dialect klingon"),
    ],
)
def test_a_faulty_definition_is_refused(project, agent, complaint):
    project.configure(agents={"odd": agent})
    assert complaint in project.covey("start", "one", "--agent", "odd", code=2).stderr


def test_a_fork_has_the_commits_the_edits_and_the_conversation(project):
    fork_args = ["--fork", "{fork_source_agent_session_id}"]
    project.configure(agents={"stub": {"fork_args": fork_args}})
    source = project.start("one")
    head = project.commit({"done.txt": "done\n"}, at=source)
    project.write({"a.txt": "edited\n", "loose.txt": "loose\n", "README.md": None}, at=source)
    before = project.git("status", "--porcelain", at=source)

    project.covey("fork", "one", "two", "--prompt", "Another way")

    assert project.call("two").args == ["--fork", project.call("one").args[1], "--", "Another way"]
    fork = project.worktree("two")
    assert project.git("rev-parse", "two") == head
    assert (fork / "a.txt").read_text() == "edited\n"
    for worktree in (source, fork):
        assert project.git("status", "--porcelain", at=worktree) == before
    assert "exists already" in project.covey("fork", "one", "two", code=1).stderr


def test_an_agent_that_cannot_fork_gets_only_the_work(project):
    project.write({"loose.txt": "loose\n"}, at=project.start("one"))
    done = project.covey("fork", "one", "two", "--headless", "--prompt", "Finish")
    assert "gets only the work" in done.stderr
    project.covey("go")
    assert {"loose.txt", "two.txt"} <= set(project.files("two"))


def test_a_project_replaces_the_templates(project):
    project.configure(
        agents={"stub": {"prompt_injection": "prompt"}},
        gates={"test": "[ ! -e one.txt ] || [ -e fixed ]"},
    )
    skills = {
        ".agents/skills/covey-instructions/SKILL.md": "---\nname: x\n---\nStay on {task}.\n",
        ".agents/skills/covey-fix/SKILL.md": "Mend this: {problem}",
    }
    project.commit(skills)
    project.script("one", "touch fixed", phase="fix")
    project.add("one")
    project.covey("go")
    assert project.call("one").prompt == "Do it\n\nStay on one."
    assert project.call("one", 1).prompt.startswith("Mend this: the test gate")


def test_only_an_interactive_worker_gets_github_and_none_gets_markers(project):
    project.env |= {"GH_TOKEN": "a", "GITHUB_TOKEN": "b", "CLAUDECODE": "1", "GEMINI_CLI": "1"}
    project.start("one")
    project.add("two")
    project.covey("go")
    interactive, headless = project.call("one").env, project.call("two").env
    assert interactive["GH_TOKEN"] == "a" and not {"CLAUDECODE", "GEMINI_CLI"} & set(interactive)
    assert not {"GH_TOKEN", "GITHUB_TOKEN"} & set(headless)
    assert list(Path(headless["GH_CONFIG_DIR"]).iterdir()) == []


@pytest.mark.parametrize(
    ("files", "seen"),
    [
        ({"b.txt": "b"}, "Your branch is one"),
        ({RULE: "Our own rule"}, "Our own rule"),
        ({".gitignore": "!*.mdc\n"}, "No such file"),
        ({".cursor": "a file"}, "Not a directory"),
    ],
)
def test_a_file_for_the_agent_replaces_nothing_and_is_not_committed(project, files, seen):
    project.configure(agents={"stub": {"prompt_injection": "cursor_rules"}})
    project.commit(files)
    project.script("one", f"cat {RULE} >seen.txt 2>&1; git add -A; git commit -qm All")
    project.add("one")
    project.covey("go")
    assert seen in project.git("show", "one:seen.txt")
    assert project.git("diff", "--name-only", "main", "one") == "seen.txt"


@pytest.mark.parametrize(
    ("said", "outcome"),
    [
        ("Usage limit reached. Try again in 2h", "limited"),
        ("Error: not logged in", "logged-out"),
        ("line 429: syntax error", "failed"),
    ],
)
def test_the_last_words_of_an_unknown_cli_say_why_it_failed(project, said, outcome):
    project.script("one", f"echo '{said}'; exit 1")
    project.add("one")
    project.spawn("go")
    assert until(lambda: project.events("phase-ended"))[0]["outcome"] == outcome


def test_no_agent_is_tested_for_by_name_outside_agents():
    root, names = Path(covey.__file__).parent, set(builtin().values["agents"])
    tests = (ast.Compare, ast.MatchValue, ast.Subscript)
    found = [
        f"{file}:{node.lineno}"
        for file in root.rglob("*.py")
        if not file.is_relative_to(root / "agents")
        for test in ast.walk(ast.parse(file.read_text()))
        if isinstance(test, tests)
        for node in ast.walk(test)
        if isinstance(node, ast.Constant) and node.value in names
    ]
    assert found == []
