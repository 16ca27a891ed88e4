import json
import sqlite3
import subprocess
import sys
from collections import defaultdict
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import psutil

from tests.rig.broker import broker_processes, request
from tests.rig.project import until

NAMES = [f"w{number}" for number in range(50)]
READER = dict(zip(NAMES, NAMES[1:] + NAMES[:1], strict=True))
SENDERS = Path(__file__).parents[2] / "rig" / "senders.py"
LINE = ("COVEY_TOKEN", "COVEY_BROKER_SOCKET", "COVEY_SPOOL")


def test_50_senders_lose_repeat_and_reorder_none_of_10000_messages_as_the_broker_is_killed(project):
    project.configure(logging={"enabled": False}, worktree={"spares": 0})
    project.covey("start", *NAMES)
    envs = {name: project.call(name).env for name in NAMES}
    with ExitStack() as stack:
        store = stack.enter_context(closing(sqlite3.connect(next(project.state.glob("*.db")))))
        senders = [stack.enter_context(sender(project, envs, NAMES[n::5])) for n in range(5)]

        def stored():
            return store.execute("SELECT count(*) FROM messages").fetchone()[0]

        def kill(*, loop, after):
            until(lambda: stored() >= after, f"{after} messages")
            for process in until(lambda: broker_processes(project)[not loop :]):
                with suppress(psutil.NoSuchProcess):
                    process.kill()

        def revive():
            until(lambda: project.covey("status") and broker_processes(project))

        def batch(index, *mishaps):
            """2,000 messages. Returns how many of them were spooled."""
            for each in senders:
                print(list(range(index * 40, index * 40 + 40)), file=each.stdin, flush=True)
            for mishap in mishaps:
                mishap()
            return sum(int(each.stdout.readline()) for each in senders)

        batch(0, lambda: kill(loop=False, after=300), lambda: kill(loop=False, after=1200))
        assert batch(1, lambda: kill(loop=True, after=2300)) > 0
        # New letters now race with those in the spools, and the kill comes as these are taken in.
        batch(2, revive, lambda: kill(loop=False, after=stored() + 200))
        batch(3, lambda: kill(loop=True, after=6300), revive)
        batch(4, lambda: kill(loop=False, after=8300))
        until(lambda: not list(project.state.glob("**/spool/*.letter")), "the spools to empty")

    expected, by_sender = list(map(str, range(200))), defaultdict(list)
    for message in project.json("inbox", "--mail")["messages"]:
        by_sender[message["from"]].append(message["text"])
    assert by_sender == dict.fromkeys(NAMES, expected)
    for name, reader in READER.items():
        url, token = envs[reader]["COVEY_BROKER_URL"], envs[reader]["COVEY_TOKEN"]
        got = request(url, "POST", "/messages/read", token)[1]["messages"]
        assert [(each["from"], each["text"]) for each in got] == [(name, n) for n in expected]


def sender(project, envs, names):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    process = subprocess.Popen([sys.executable, "-P", SENDERS], env=project.env, **pipes)
    workers = [({key: envs[name][key] for key in LINE}, READER[name]) for name in names]
    print(json.dumps(workers), file=process.stdin, flush=True)
    return process
