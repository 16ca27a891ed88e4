"""Random lives of tasks, in which no byte is lost and no port is shared.

For a long run with a new seed: `LIVES=200 pytest tests/app/tasks/test_lifecycle.py --timeout 0`.
"""

import os
import re
import shutil
import tempfile
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil
from hypothesis import HealthCheck, Phase, event, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from covey.app.tasks.remove import remove
from covey.app.tasks.restore import restore
from covey.app.tasks.sync import sync
from covey.app.tidy import gc
from covey.app.workers.plan import plan_start
from covey.app.workers.start import start
from covey.app.workers.stop import stop
from covey.bootstrap import open_context
from covey.core.errors import CoveyError
from covey.core.launch import MARK
from tests.rig.crashes import crash_at
from tests.rig.project import Project, alive, need, until

BASE = {".gitignore": b"*.log\n", ".gitattributes": b"*.txt text\n", "a.txt": b"one\n"}
PORTS = {"base": 25000, "stride": 2, "vars": ["PORT", "OTHER_PORT"]}
IGNORED = ("debug.log", ".env.local")
MANAGED = re.compile(rb"\n*# >>> covey.*# <<< covey[^\n]*\n+", re.DOTALL)

names = st.sampled_from(["a", "feat/b", "feat-b"])  # The last two want the same folder.
picks = st.integers(0, 5)
paths = st.sampled_from(["a.txt", "new.txt", "deep/er/ü \n.bin", "debug.log"])
contents = st.sampled_from([b"edit\n", b"dos\r\n", b"\0\xff", b"", None]) | st.binary(max_size=20)
steps = st.integers(1, 6)


class Work(NamedTuple):
    files: dict[str, bytes]
    head: str
    index: str

    def without_ignored(self):
        return self._replace(files={k: v for k, v in self.files.items() if k not in IGNORED})


class Lives(RuleBasedStateMachine):
    """`work` is what each task held when a person last touched it, by the task's id."""

    def __init__(self):
        super().__init__()
        need("tmux")
        self.project = Project(Path(tempfile.mkdtemp(prefix="covey-lives-")), files=BASE)
        self.project.configure(worktree={"ports": PORTS, "spares": 0})
        self.fresh = self.look(self.project.path)
        self.work = {}
        self.ports = {}
        self.tasks, self.removals = {}, []

    def teardown(self):
        try:
            if self.settled:
                self.bring_everything_back()
        finally:
            self.project.__exit__()
            shutil.rmtree(self.project.root, ignore_errors=True)

    settled = False
    """Whether the last step went well, so that a failure is reported as itself."""

    # What a person does in a worktree

    @initialize(first=names, second=names)
    def begin(self, first, second):
        self.start(first)
        self.start(second)

    @precondition(lambda self: self.worktrees())
    @rule(pick=picks, files=st.dictionaries(paths, contents, min_size=1), stage=st.booleans())
    def edit(self, pick, files, stage):
        with self.editing(pick) as path:
            possible = {k: v for k, v in files.items() if v is not None or (path / k).exists()}
            if stage:
                self.project.write({"new.txt": "only in the index"}, at=path)
                self.project.git("add", "new.txt", at=path)
            self.project.write(possible, at=path)

    @precondition(lambda self: self.worktrees())
    @rule(pick=picks)
    def edit_beside_the_ports(self, pick):
        with self.editing(pick) as path, (path / ".env.local").open("a") as file:
            file.write("MINE=1\n")

    @precondition(lambda self: self.worktrees())
    @rule(pick=picks, content=st.binary(max_size=8))
    def commit(self, pick, content):
        with self.editing(pick) as path:
            self.project.write({"committed.bin": content}, at=path)
            self.project.git("add", "-A", at=path)
            self.project.git("commit", "-q", "--allow-empty", "-m", "Work", at=path)

    # Commands

    @rule(name=names)
    def start(self, name):
        with self.covey() as ctx:
            succeed(start(ctx, plan_start(ctx, {name: None}, None, {}, rebase=True)))
        until(lambda: any(p.name() == "cat" for p in self.workers().get(name, ())), "its worker")

    @precondition(lambda self: self.tasks)
    @rule(pick=picks)
    def stop(self, pick):
        name = choose(self.tasks, pick)
        with self.covey() as ctx:
            succeed(stop(ctx, [name]))
        assert name not in self.workers()

    @precondition(lambda self: self.tasks)
    @rule(pick=picks, force=st.booleans())
    def remove(self, pick, force):
        task = self.tasks[choose(self.tasks, pick)]
        holds_work = self.work.get(task.id, self.fresh).without_ignored() != self.fresh
        with self.covey() as ctx:
            try:
                remove(ctx, task.name, force=force)
            except CoveyError as error:
                assert holds_work and not force and "--force" in error.remedy, error
                event("a removal was refused")
            else:
                assert force or not holds_work
                assert task.name not in self.workers()

    @precondition(lambda self: self.removals)
    @rule(pick=picks)
    def restore(self, pick):
        removal = choose(self.removals, pick)
        with self.covey() as ctx:
            try:
                restore(ctx, removal.id)
            except CoveyError as error:
                assert removal.task.name in self.tasks, error
            else:
                assert removal.task.name not in self.tasks
                event(f"restored from the {'trash' if removal.trashed else 'snapshot'}")

    @precondition(lambda self: self.removals)
    @rule(now=st.booleans())
    def gc(self, now):
        with self.covey() as ctx:
            succeed(gc.collect(ctx, gc.survey(ctx, now=now), now=now))
        if now:
            self.give_up_the_trash()
        self.project.git("reflog", "expire", "--expire=now", "--all")
        self.project.git("gc", "-q", "--prune=now")

    # Accidents

    @precondition(lambda self: self.tasks)
    @rule(pick=picks, server=st.booleans())
    def kill(self, pick, server):
        workers = self.workers()
        victims = workers.get(choose(self.tasks, pick), [])
        if server:
            victims = [process for each in workers.values() for process in each]
            self.project.tmux("kill-server", code=None)
            until(lambda: "no" in self.project.run("tmux", "ls", code=None).stderr.lower())
        else:
            for process in victims:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        until(lambda: not any(alive(process.pid) for process in victims), "the workers to end")

    @rule(name=names, step=steps)
    def crash_in_start(self, name, step):
        self.crash(step, "start", name)

    @precondition(lambda self: self.tasks)
    @rule(pick=picks, command=st.sampled_from(["remove --force", "remove", "stop"]), step=steps)
    def crash_on_a_task(self, pick, command, step):
        self.crash(step, *command.split(), choose(self.tasks, pick))

    @precondition(lambda self: self.removals)
    @rule(pick=picks, step=steps)
    def crash_in_restore(self, pick, step):
        self.crash(step, "restore", choose(self.removals, pick).id)

    @precondition(lambda self: self.removals)
    @rule(step=steps)
    def crash_in_gc(self, step):
        self.crash(step, "gc", "--now")
        self.give_up_the_trash()

    # What always holds

    @invariant()
    def nothing_is_lost_and_no_port_is_shared(self):
        with self.covey() as ctx:
            self.tasks = {task.name: task for task in ctx.store.tasks()}
            self.removals = ctx.store.removals.all()
        assert not any(task.intent for task in self.tasks.values())
        present = {task.id: self.look(Path(task.worktree)) for task in self.worktrees()}
        for key, work in present.items():
            assert work == self.work.setdefault(key, self.fresh)
        assert self.work.keys() <= present.keys() | {each.task.id for each in self.removals}
        assert self.project.git("status", "--porcelain") == ""
        self.check_ports()
        self.settled = True

    def check_ports(self):
        before, self.ports, workers = self.ports, {}, self.workers()
        for task in self.worktrees():
            file = Path(task.worktree, ".env.local")
            if not (task.provisioned or file.exists()):  # It gets its ports at its next launch.
                continue
            text = file.read_text() if file.exists() else ""
            ports = dict(re.findall(r"(?m)^(\w*PORT)=(\d+)$", text))
            assert ports == before.get(task.id, ports), "its ports moved"
            envs = list(filter(None, map(environment, workers.pop(task.name, []))))
            assert len({env[MARK] for env in envs}) <= 1, "it has two workers"
            assert all({key: env.get(key) for key in PORTS["vars"]} == ports for env in envs)
            if ports:
                self.ports[task.id] = ports
        assert not workers, "a worker has no task that is ready for it"
        given = [port for ports in self.ports.values() for port in ports.values()]
        assert len(given) == len(set(given)), self.ports

    def bring_everything_back(self):
        for removal in list(self.removals):
            with self.covey() as ctx:
                if ctx.store.find(removal.task.name):
                    remove(ctx, removal.task.name, force=True)
                restore(ctx, removal.id)
            self.nothing_is_lost_and_no_port_is_shared()

    # Means

    @contextmanager
    def covey(self):
        """As a command begins: with a new context, and by repairing what the last one left."""
        self.settled = False
        ctx = open_context(self.project.path, self.project.env, lambda _: None)
        with closing(ctx.store):
            sync(ctx)
            yield ctx

    @contextmanager
    def editing(self, pick):
        task = choose(self.worktrees(), pick)
        yield Path(task.worktree)
        self.work[task.id] = self.look(Path(task.worktree))

    def crash(self, step, *args):
        if crash_at(self.project, step, *args):
            event(f"killed in {args[0]}")

    def give_up_the_trash(self):
        """Ignored files are all that may go with it."""
        with self.covey() as ctx:
            for removal in ctx.store.removals.all():
                if not removal.trashed and removal.task.id in self.work:
                    self.work[removal.task.id] = self.work[removal.task.id].without_ignored()

    def worktrees(self):
        return [task for task in self.tasks.values() if task.worktree]

    def workers(self):
        found = {}
        for process in self.project.processes():
            if name := environment(process).get("COVEY_TASK"):
                found.setdefault(name, []).append(process)
        return found

    def look(self, path):
        found = (file for file in path.rglob("*") if ".git" not in file.parts and file.is_file())
        files = {str(file.relative_to(path)): file.read_bytes() for file in found}
        if own := MANAGED.sub(b"\n", files.pop(".env.local", b"")).strip():
            files[".env.local"] = own
        head = self.project.git("rev-parse", "HEAD", at=path)
        return Work(files, head, self.project.git("ls-files", "--stage", at=path))


def choose(items, pick):
    return list(items)[pick % len(items)]


def succeed(results):
    for result in results:
        if isinstance(result, CoveyError):
            raise result


def environment(process):
    try:
        return process.environ()
    except (psutil.Error, OSError):
        return {}


TestLives = Lives.TestCase
TestLives.settings = settings(
    max_examples=int(os.environ.get("LIVES", 8)),
    stateful_step_count=25,
    derandomize="LIVES" not in os.environ,
    phases=[Phase.generate],  # Shrinking would take hours, and 25 steps can be read.
    suppress_health_check=list(HealthCheck),
)
