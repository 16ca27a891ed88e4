import json

import pytest

from tests.rig.project import until, wait_for_file

PAINTED = r"printf 'first \033[31mred\033[0m\033]52;c;eA==\007\033[?1000h\n'; seq 200"


def logs(project, *args, having):
    return until(lambda: having in (done := project.covey("logs", "a", *args)).stdout and done)


def test_a_pane_is_logged_from_its_first_byte_and_outlives_tmux(project):
    project.configure(logging={"enabled": True}, broker={"enabled": False})
    project.script("a", PAINTED)
    project.start("a")
    logs(project, having="200")
    assert not [each for each in project.processes() if "python" in each.name()]
    project.covey("stop")
    until(lambda: not project.processes(), "the recorder to end")

    assert project.covey("logs", "a").stdout.split("\n")[1:-1] == [
        "first red",
        *map(str, range(1, 201)),
    ]
    coloured = project.covey("logs", "a", "--color").stdout
    assert "\nfirst \x1b[31mred\x1b[0m\n1\n" in coloured and coloured.count("\x1b") == 2
    entries = map(json.loads, project.covey("logs", "a", "--json").stdout.splitlines())
    assert {"type": "text", "text": "first red"} in entries
    files = list((project.state / "jobs").glob("*/pane.*"))
    assert files and all(file.stat().st_mode & 0o077 == 0 for file in files)


def test_a_full_log_keeps_the_newest(project):
    project.configure(logging={"enabled": True, "max_megabytes": 1})
    project.script("a", "seq -f '%099.0f' 30000; echo end")
    project.start("a")
    _, dropped, _, *numbers, _ = logs(project, having="\nend").stdout.splitlines()
    assert "dropped" in dropped
    assert list(map(int, numbers)) == list(range(30001 - len(numbers), 30001))
    size = sum(file.stat().st_size for file in (project.state / "jobs").glob("*/*"))
    assert 1 << 19 < size <= 1 << 20


def test_without_logging_the_scrollback_is_shown_with_advice(project):
    project.script("a", PAINTED)
    project.start("a")
    done = logs(project, "--color", having="200")
    assert "\nfirst \x1b[31mred\x1b[0m\n1\n" in done.stdout
    assert "[logging]" in done.stderr
    project.covey("stop")
    assert "[logging]" in project.covey("logs", "a", "--follow").stderr


@pytest.mark.parametrize("enabled", [True, False])
def test_follow_shows_a_live_pane_until_its_agent_ends(project, enabled):
    project.configure(logging={"enabled": enabled})
    more, end = project.root / "more", project.root / "end"
    project.script(
        "a", f"echo one; {wait_for_file(more)}; echo two; {wait_for_file(end)}; echo three; exit"
    )
    project.start("a")
    follower = project.spawn("logs", "a", "--follow")
    assert "one\n" in iter(follower.stdout.readline, "")
    more.touch()
    assert follower.stdout.readline() == "two\n"
    end.touch()
    assert follower.stdout.read().startswith("three\n")
    assert follower.wait() == 0
