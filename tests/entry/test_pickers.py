import shlex
import sys

import pytest

from tests.rig.project import Terminal

BRANCHES = "pick_branches(['feat/login', 'feat/search', 'fix/<b>dates'], ['theirs/work'])"
AGENTS = {"claude": "Claude Code", "codex": "Codex"}


def asking(project, call):
    code = f"from covey.entry.cli.pickers import *; print('got', {call})"
    return Terminal(project, shlex.join([sys.executable, "-c", code]))


def test_typing_narrows_the_branches_and_enter_takes_the_best(project):
    terminal = asking(project, BRANCHES)
    assert "fix/<b>dates" in terminal.shows("theirs/work  remote")
    terminal.press("fsrch")
    assert "feat/login" not in terminal.shows("fsrch  new branch")
    terminal.press("Enter")
    assert "Branches feat/search" in terminal.shows("got ['feat/search']")


def test_several_branches_are_picked_old_remote_and_new(project):
    terminal = asking(project, BRANCHES)
    terminal.shows("feat/login")
    terminal.press("Space", "Down", "Space", "Space", "thw", "Tab", "brand/new", "Space")
    terminal.shows("Picked: feat/login, theirs/work, brand/new")
    terminal.press("feat", "Up", "Enter")
    terminal.shows("got ['feat/login', 'theirs/work', 'brand/new', 'feat']")


def test_a_name_that_git_cannot_hold_is_not_offered(project):
    terminal = asking(project, "pick_branches([], [])")
    terminal.shows("Branches")
    terminal.press("Enter", "a..b", "Enter")
    terminal.shows("cannot be a branch name")
    terminal.press("BSpace", "BSpace", "b", "Enter")
    terminal.shows("got ['a.b']")


def test_the_offer_of_a_new_branch_shows_below_a_long_list(project):
    terminal = asking(project, "pick_branches([f'task-{n}' for n in range(5000)], [])")
    terminal.shows("and 4990 more")
    terminal.press("task")
    terminal.shows("task  new branch")


@pytest.mark.parametrize("key", ["Escape", "C-c"])
@pytest.mark.parametrize("call", [BRANCHES, f"pick_agents(['a'], {AGENTS}, None)"], ids=["b", "a"])
def test_a_picker_can_be_left(project, call, key):
    terminal = asking(project, call)
    terminal.shows("❯")
    terminal.press(key)
    terminal.shows("Abort")


def test_one_agent_needs_no_question(project):
    terminal = asking(project, "pick_agents(['a', 'b'], {'only': 'Only'}, None)")
    terminal.shows("got {'a': 'only', 'b': 'only'}")


def test_all_branches_can_get_the_same_agent(project):
    terminal = asking(project, f"pick_agents(['a', 'b'], {AGENTS}, 'codex')")
    terminal.shows("One for each")
    terminal.press("Enter")
    terminal.shows("❯ Codex")
    terminal.press("Enter")
    terminal.shows("got {'a': 'codex', 'b': 'codex'}")


def test_each_branch_can_get_its_own_agent(project):
    terminal = asking(project, f"pick_agents(['a', 'b'], {AGENTS}, 'gone')")
    for question, keys in ("The same", ["Down"]), ("Agent for a", ["Down"]), ("Agent for b", []):
        terminal.shows(question)
        terminal.press(*keys, "Enter")
    terminal.shows("got {'a': 'codex', 'b': 'claude'}")
