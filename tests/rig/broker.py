"""Calling a project's broker, and playing an agent's hooks."""

import http.client
import json
import subprocess
from contextlib import suppress
from urllib.parse import urlsplit

import psutil

from tests.rig.project import BIN, until


def request(url, method, path, token=None, body=None, headers=None):
    """The status and the decoded body."""
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)
    headers = ({"Authorization": f"Bearer {token}"} if token else {}) | (headers or {})
    data = body if body is None or isinstance(body, bytes) else json.dumps(body)
    try:
        connection.request(method, path, data, headers)
        response = connection.getresponse()
        return response.status, json.loads(response.read() or "null")
    finally:
        connection.close()


def broker_processes(project):
    """The loop first, then the broker that it runs."""
    found = {}
    for process in project.processes():
        with suppress(psutil.Error):
            if "covey.entry.broker" in (words := process.cmdline()):
                found[process] = words[0] != "/bin/sh"
    return sorted(found, key=found.get)


class Worker:
    """A started stub, for which the test makes the hook calls."""

    def __init__(self, project, name, *args):
        self.project, self.name = project, name
        self.worktree = project.start(name, *args)
        self.call = project.calls(name)[-1]
        self.env = self.call.env

    def hook(self, event, **fields):
        payload = json.dumps({"hook_event_name": event, **fields})
        done = self.project.run(BIN / "covey-hook", env=self.env, stdin=payload)
        assert done.stderr == ""
        return json.loads(done.stdout or "null")

    def waiting_hook(self, mode, event="Stop", **fields):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = subprocess.Popen(
            [BIN / "covey-hook", mode], env=self.env, text=True, start_new_session=True, **pipes
        )
        process.stdin.write(json.dumps({"hook_event_name": event, **fields}))
        process.stdin.close()
        return process

    def ask(self, command):
        """Returns the waiting hook, and its item of the inbox."""
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        hook = self.waiting_hook("ask", "PermissionRequest", **call)
        return hook, item(self.project, command)

    def msg(self, *args, **options):
        return self.project.covey("msg", *args, env=self.env, **options).stdout

    def request(self, method, path, body=None, **options):
        url, token = self.env["COVEY_BROKER_URL"], self.env["COVEY_TOKEN"]
        return request(url, method, path, token, body, **options)

    def becomes(self, activity):
        until(lambda: self.project.tasks()[self.name]["activity"] == activity, activity)


def items(project):
    return project.json("inbox")["items"]


def item(project, words):
    """Waits for the item of the inbox that holds these words."""
    return until(lambda: [each for each in items(project) if words in each["text"]], words)[0]
