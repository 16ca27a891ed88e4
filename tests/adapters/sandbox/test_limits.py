"""What a sandboxed worker can and cannot reach. Every target is the test's own."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

import covey
from covey.bootstrap import open_context
from covey.core.config.sandbox import Network, Sandbox
from covey.core.job import Command
from covey.ports.sandbox import Mount
from tests.rig.project import STUB, Project, alive, need, until
from tests.rig.sandbox import Worker, with_sandbox


def connect(address):
    family = "AF_UNIX" if isinstance(address, str) else "AF_INET"
    code = f"exit(socket.socket(socket.{family}).connect_ex({address!r}))"
    return f'python -c "import socket; {code}"'


def command_lines(processes):
    for process in processes:
        with suppress(psutil.Error):
            yield " ".join(process.cmdline())


def check_the_limits(project):
    project.write({".ssh/id_test": "key", "notes.txt": "private"}, at=project.home)
    other, worker = Worker(project, "feat/b"), Worker(project)
    git = project.path / ".git"
    config, refs = (git / "config").read_text(), project.git("for-each-ref")

    real = Path(worker.run(f"cat {git}/objects/info/alternates")).parent
    parts = ("config", "hooks/pre-commit", "refs/heads/main", "objects/x", "worktrees/feat-b/HEAD")
    for target in (
        project.path / "a.txt",
        other.path / "a.txt",
        ".git",
        *(real / p for p in parts),
    ):
        assert not worker.can(f"echo x >>{target}"), target
    assert not worker.can('echo x >"$(git rev-parse --git-path hooks)/new"')
    unguarded = "unset GIT_CONFIG_PARAMETERS; git commit -q --allow-empty -m x"
    worker.run(f"{unguarded}; git branch -f main; git branch -f feat/b; git reset -q HEAD^")
    worker.run("git config core.pager x; git tag v1")
    project.covey("status")
    assert (git / "config").read_text() == config and project.git("for-each-ref") == refs

    hidden = [project.state / "covey.db", *(project.state / "launches").iterdir()]
    for secret in [*hidden, project.home / ".ssh/id_test", project.home / "notes.txt"]:
        assert secret.exists() and not worker.can(f"cat {secret}"), secret
    assert not worker.can(f"tmux -S {project.tmux('display', '-p', '#{socket_path}')} ls")
    seen = worker.run("cat /proc/[0-9]*/environ 2>/dev/null | tr '\\0' '\\n' | grep ^COVEY_TOKEN=")
    token = project.call("feat/a").env["COVEY_TOKEN"]
    assert set(seen.split()) == {f"COVEY_TOKEN={token}"}
    assert not any(token in line for line in command_lines(project.processes()))

    worker.commit("new.txt")
    project.covey("land", "feat/a")
    assert (project.path / "new.txt").exists()


@pytest.mark.parametrize("features", [[], ["process-control"]])
def test_a_worker_reaches_nothing_but_its_own_worktree_and_branch(project, features):
    check_the_limits(with_sandbox(project, features=features))


class _Unprivileged(Project):
    """Runs everything as nobody, where the folders on the way to this Python let anyone through."""

    def run(self, *argv, **options):
        subprocess.run(
            ["chown", "-hR", "65534:65534", self.root, self.sockets], capture_output=True
        )
        needed = [sys.base_prefix, sys.prefix, Path(covey.__file__).parents[1], STUB["command"]]
        view = []
        for path in (Path(each).resolve() for each in needed):
            if closed := [each for each in path.parents if not each.stat().st_mode & 0o001]:
                view = [*(w for w in ("--tmpfs", closed[-1]) if closed[-1] not in view), *view]
                for folder in reversed(path.parents[: path.parents.index(closed[-1])]):
                    view += ["--perms", "755", "--dir", folder]
                view += ["--ro-bind", path, path]
        user = (need("setpriv"), "--reuid=65534", "--regid=65534", "--clear-groups")
        return super().run(need("bwrap"), "--dev-bind", "/", "/", *view, *user, *argv, **options)


def test_the_same_holds_for_a_user_who_is_not_root():
    kind = _Unprivileged if os.getuid() == 0 else Project
    with tempfile.TemporaryDirectory() as root, kind(Path(root)) as project:
        assert project.run("id", "-u").stdout != "0\n"
        check_the_limits(with_sandbox(project))


def test_grants_expand_and_add_up(project):
    files = {"d1/f": "1", "d2/f": "2", "one": "3", "log": "", "real/f": "4", "other": "5"}
    project.write(files, at=project.home)
    (project.home / "link").symlink_to("real")
    reads = {"read_dirs": ["~/d?", "~/link", "~/absent"], "read_files": ["~/one"]}
    worker = Worker(with_sandbox(project, **reads, write_dirs=["~/new"], write_files=["~/log"]))
    assert worker.run("cat ~/d1/f ~/d2/f ~/one ~/link/f; echo w >~/new/f; echo l >~/log") == "1234"
    assert not any(map(worker.can, ["echo >~/d1/f", "echo >~/one", "cat ~/other"]))
    assert [(project.home / name).read_text() for name in ("new/f", "log")] == ["w\n", "l\n"]


def test_a_wide_read_grant_still_hides_the_secrets(project):
    project.write({".ssh/id_test": "key", "notes.txt": "notes"}, at=project.home)
    worker = Worker(with_sandbox(project, read_dirs=["~", str(project.sockets)]))
    assert worker.run("cat ~/notes.txt") == "notes"
    tmux = f"tmux -S {project.tmux('display', '-p', '#{socket_path}')} ls"
    assert not any(map(worker.can, ["cat ~/.ssh/id_test", f"cat {project.state}/covey.db", tmux]))


def test_tools_on_the_path_bring_their_install_along(project):
    project.write({".tool/lib/data": "data"}, at=project.home)
    tool = project.program("tool", "cat ~/.tool/lib/data", at=project.home / ".tool/bin")
    (project.home / "bin/tool").symlink_to(tool)
    assert Worker(with_sandbox(project)).run("tool; covey --version").startswith("datacovey ")


def test_features_open_ssh_and_the_clipboard(project):
    project.write({".ssh/id_test": "key", ".ssh/known_hosts": "hosts"}, at=project.home)
    paths = [str(project.sockets / name) for name in ("agent", "wayland-0")]
    project.env |= {"SSH_AUTH_SOCK": paths[0], "WAYLAND_DISPLAY": "wayland-0"}
    trials = [*map(connect, paths), "cat ~/.ssh/known_hosts", "cat ~/.ssh/id_test"]
    with socket.socket(socket.AF_UNIX) as agent, socket.socket(socket.AF_UNIX) as display:
        for server, path in zip((agent, display), paths, strict=True):
            server.bind(path)
            server.listen()
        for name, features, expected in [
            ("a", [], [False, False, False, False]),
            ("b", ["ssh"], [True, False, True, False]),
            ("c", ["ssh-keys", "clipboard"], [False, True, True, True]),
        ]:
            worker = Worker(with_sandbox(project, features=features), name)
            assert list(map(worker.can, trials)) == expected, features


def test_with_the_network_off_only_a_shared_socket_answers(project):
    ctx = open_context(with_sandbox(project).path, project.env, print)
    shared = project.sockets / "covey" / "broker"
    shared.mkdir(parents=True)
    with socket.socket(socket.AF_UNIX) as broker, socket.create_server(("127.0.0.1", 0)) as port:
        broker.bind(str(shared / "socket"))
        broker.listen()

        def reaches(address, block):
            plain = Command(id="x", argv=("sh", "-c", connect(address)), cwd="/", env=project.env)
            policy = Sandbox(network=Network(block=block))
            command = ctx.sandbox.confine(plain, policy, [Mount(shared, "connect")], ())
            return project.run(*command.argv, code=None).returncode == 0

        assert reaches(port.getsockname(), block=False)
        assert not reaches(port.getsockname(), block=True)
        assert reaches(str(shared / "socket"), block=True)


@pytest.mark.parametrize(
    ("settings", "args", "message"),
    [
        ({"write_dirs": ["~"]}, [], "write_dirs holds ~, which would open Covey's store"),
        ({"read_dirs": ["~/.ssh"]}, [], '"ssh-keys"'),
        ({"write_files": ["~/.gitconfig"]}, [], "git's config"),
        ({"write_dirs": ["~/../repo/.git/hooks"]}, [], "the main checkout"),
        ({"read_dirs": ["~/.gitconfig"]}, [], "move it to read_files"),
        ({"read_dirs": ["relative"]}, [], "starts with / or ~/"),
        ({"network": {"allow_domains": ["example.test"]}}, [], "cannot limit the network"),
        ({}, ["--in-place"], "works in the main checkout"),
    ],
)
def test_what_cannot_be_enforced_fails_the_launch(project, settings, args, message):
    done = with_sandbox(project, **settings).covey("start", "a", *args, code=None)
    assert done.returncode and message in done.stderr and not project.calls("a")


def test_full_auto_needs_a_working_bubblewrap_unless_the_user_says_otherwise(project):
    with_sandbox(project)
    project._settings["sandbox"].clear()
    project.configure(permissions="full-auto")
    project.program("bwrap", "echo 'bwrap: no user namespaces' >&2; exit 1")
    assert "no user namespaces" in project.covey("start", "a", code=None).stderr
    only_git = project.root / "only"
    only_git.mkdir()
    for name in ("git", "tmux"):
        (only_git / name).symlink_to(shutil.which(name))
    missing = project.covey("start", "a", env={"PATH": str(only_git)}, code=None)
    assert "needs bubblewrap" in missing.stderr and project.tasks() == {}
    project.configure(agents={"stub": {"sandbox": {"disabled": True}}})
    assert "the sandbox is off for stub.sh" in project.covey("start", "a").stderr


def test_a_terminal_program_gets_its_size_resizes_and_ctrl_c_and_stop_ends_all(project):
    with_sandbox(project).script(
        "a",
        """
        setsid env -i sh -c 'trap "" TERM; exec sleep 600' &
        trap 'echo interrupted' INT; trap 'echo "resized $(stty size)"' WINCH
        echo "size $(stty size </dev/tty)"
        while :; do sleep 0.05; done
        """,
    )
    project.start("a")
    pane = project.pane("a")

    def size():
        return project.tmux("display", "-p", "-t", pane, "#{pane_height} #{pane_width}")

    until(lambda: f"size {size()}" in project.screen("a"), "its size")
    project.tmux("send-keys", "-t", pane, "C-c")
    until(lambda: "interrupted" in project.screen("a"), "the interrupt")
    project.tmux("resize-window", "-t", pane, "-x", "77", "-y", "21")
    until(lambda: f"resized {size()}" in project.screen("a"), "the new size")
    first = psutil.Process(int(project.tmux("display", "-p", "-t", pane, "#{pane_pid}")))
    family = first.children(recursive=True)
    assert "sleep 600" in command_lines(family)
    project.covey("stop")
    assert not any(alive(each.pid) for each in family)
