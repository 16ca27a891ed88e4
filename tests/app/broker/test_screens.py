import sys

import pytest

from tests.rig.broker import Worker, item, items
from tests.rig.project import STUB, until, wait_for_file

PROFILE = {"working": "thinking", "idle": r"ready>\s*\Z"}

# A TUI that takes a bracketed paste, and then ignores Enter for a while.
SLOW = r"""
import os, sys, time, tty
tty.setraw(0)
os.write(1, b"\x1b[?2004hready> ")
got, pasted = b"", None
while True:
    data = os.read(0, 65536)
    got += data
    if pasted is None and b"\x1b[201~" in got:
        pasted = time.monotonic()
        os.write(1, b"[pasted]")
    elif pasted and data == b"\r" and time.monotonic() - pasted > float(sys.argv[1]):
        os.write(1, b"\r\nthinking")
    elif pasted:
        os.write(1, b" tick")  # As a clock would.
    open(os.environ["HOME"] + "/got", "wb").write(got)
"""


@pytest.fixture(autouse=True)
def profile(project):
    project.configure(agents={"stub": {"screen": PROFILE, "submit_delay_ms": 0}})


def state(project):
    return project.json("inbox", "--mail")["messages"][0]["deliveries"]["a"]


def test_activity_is_read_from_the_screen_of_an_agent_without_hooks(project):
    project.script(
        "a", f"echo thinking; {wait_for_file(project.home / 'on')}; clear; echo 'ready>'"
    )
    worker = Worker(project, "a")
    worker.becomes("working")
    (project.home / "on").touch()
    worker.becomes("idle")


def test_a_screen_that_no_profile_knows_is_never_idle_and_gets_no_keys(project):
    project.script("a", "echo 'Compiling the frobnicator'")
    worker = Worker(project, "a")
    worker.becomes("unknown")
    project.covey("tell", "a", "Hello")
    item(project, "mail waits")
    assert (worker.call.typed, state(project)) == ("", "queued")


def test_no_key_goes_to_a_dialog_and_the_mail_waits_until_it_is_gone(project):
    dialog = "printf 'ready>\\nDelete everything? [Y/n] '; read answer; echo $answer >$HOME/answer"
    project.script("a", f"{dialog}; printf 'ready> '; read one; read two; echo thinking $two")
    worker = Worker(project, "a")
    assert item(project, "Delete everything?")["remedy"] == "covey attach a"
    assert "queued" in project.covey("tell", "a", "Hello").stdout
    worker.becomes("waiting")
    project.tmux("send-keys", "-t", project.pane("a"), "n", "Enter")
    until(lambda: state(project) == "delivered")
    assert (project.home / "answer").read_text() == "n\n" and items(project) == []


@pytest.mark.parametrize(("deaf_seconds", "outcome"), [(1, "delivered"), (600, "undelivered")])
def test_a_paste_is_made_once_and_counts_only_when_it_is_taken(project, deaf_seconds, outcome):
    project.write({"slow.py": SLOW}, at=project.home)
    project.script("a", f"exec {sys.executable} $HOME/slow.py {deaf_seconds}")
    Worker(project, "a").becomes("idle")
    project.covey("tell", "a", "Hello")
    if outcome == "undelivered":
        item(project, "no sign of taking it")
    until(lambda: state(project) == outcome)
    assert (project.home / "got").read_bytes().count(b"Hello") == 1


def test_a_prompt_behind_a_trust_dialog_is_kept_and_sent_afterwards(project):
    project.configure(agents={"pasting": {"command": STUB["command"], "ready_pattern": "^ready>"}})
    dialog = "printf 'Trust this folder? (y/n) '; read answer"
    project.script(
        "a", f"{dialog}; printf 'ready> '; read prompt; echo $prompt >$HOME/got; echo ok"
    )
    assert "is kept" in project.covey("start", "a", "-a", "pasting", "-p", "Do it").stderr
    item(project, "Trust this folder?")
    project.tmux("send-keys", "-t", project.pane("a"), "y", "Enter")
    until(
        lambda: (project.home / "got").exists() and (project.home / "got").read_text() == "Do it\n"
    )
