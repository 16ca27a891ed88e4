"""The record of a task. These types are stored, so a new field needs a default."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from covey.core.flows.flow import Flow
from covey.core.spec import SpecRef
from covey.core.stages import Stage, Trigger, after
from covey.core.text import printable
from covey.core.usage import Usage

Activity = Literal["starting", "working", "waiting", "idle", "limited", "stopped", "unknown"]
Phase = Literal["plan", "spec-tests", "build", "fix"]


class Record(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Base of all that the store keeps."""


class Worker(Record, frozen=True, kw_only=True):
    """One launch of an agent. Its id marks its processes, and names its job or its pane."""

    launch: str
    server: str | None = None
    """The terminal server that shows it, once it has a pane."""
    head: str | None = None
    """The branch's head at launch."""
    sandboxed: bool = False
    token: str = ""
    """A hash of it."""


class Approval(Record, frozen=True, kw_only=True):
    head: str
    base: str
    in_advance: bool = False


class Conversation(Record, frozen=True, kw_only=True):
    id: str
    """Covey's choice, until an agent that names its own conversations reports one."""
    opened: bool = False
    """An agent was launched with it, so there may be something to resume."""
    source: str | None = None
    """The conversation that it is a fork of."""
    counted: Usage = Usage()
    """The running total that the agent last reported for it."""


class Making(Record, frozen=True, kw_only=True, tag="making"):
    """A checkout is under way. Nobody has worked in it, so the next holder deletes it."""

    path: str
    new_branch: bool
    spare: str | None = None


class Removing(Record, frozen=True, kw_only=True, tag="removing"):
    """The work is saved under this removal; the next holder finishes the move to the trash."""

    removal: str


class Restoring(Record, frozen=True, kw_only=True, tag="restoring"):
    """The task is back from this removal; the next holder finishes bringing its files."""

    removal: str


class Rebasing(Record, frozen=True, kw_only=True, tag="rebasing"):
    """The next holder aborts it."""

    head: str


class Rewinding(Record, frozen=True, kw_only=True, tag="rewinding"):
    """The present state is saved as a turn; the next holder finishes the way to this one."""

    turn: int
    keep: tuple[bytes, ...]
    """The paths that were ignored when it began, which need not be UTF-8."""


Intent = Making | Removing | Restoring | Rebasing | Rewinding


class Included(Record, frozen=True, kw_only=True):
    repository: str
    seed: str | None = None
    worktree: str | None = None


class Task(Record, frozen=True, kw_only=True):
    id: str
    """Names its files and refs; a later task on the same branch has another."""
    name: str
    agent: str
    headless: bool
    created: float
    conversation: Conversation
    stage: Stage = Stage.QUEUED
    reason: str | None = None
    prompt: str | None = None
    prompt_sent: bool = False
    options: dict[str, str] = {}
    """For its agent, such as the model."""
    needs: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    priority: int = 1
    """Lower goes first."""
    spec: SpecRef | None = None
    pooled: bool = False
    """Nobody chose its agent, so any of `go.agents` will do."""
    supervised: bool = False
    standing: bool = False
    """Queued by `task add`, for whichever `go` runs, rather than by one `go` for itself."""

    worktree: str | None = None
    start: str | None = None
    """The branch's head when it became a task."""
    seed: str | None = None
    """The snapshot that a fork starts from."""
    own_branch: bool = False
    """Covey made the branch, so `remove` may delete it."""
    in_place: bool = False
    """It works in the main checkout, and has no branch of its own."""
    adopted: bool = False
    """Its worktree was there before it."""
    includes: tuple[Included, ...] = ()
    host: str | None = None
    """The id of the task, in another repository, that includes this one."""
    rebased: tuple[str, str] | None = None
    """Its heads before and after Covey last rebased it."""
    provisioned: bool = False
    variables: dict[str, str] = {}
    """Its ports, and what `on_create` printed. They may be secret."""
    provided: tuple[str, ...] = ()
    """The paths that provisioning made."""
    planted: tuple[str, ...] = ()
    """The files that Covey put there for its agent."""
    setup_key: str | None = None
    """What `setup` last ran for: the command and the lockfiles."""
    intent: Intent | None = None
    worker: Worker | None = None
    dozing: bool = False
    """Its worker was ended for being idle, and mail brings it back."""

    built_on: dict[str, str] = {}
    """The heads of the tasks that it was built on before they had landed."""
    footing: str | None = None
    """The commit that joins those heads and the base."""
    waits_for_needs: bool = False
    """It is held until they are ready again, and then goes on by itself."""
    needs_landed: bool = False
    """They conflict with each other, so it cannot start until they have landed."""

    flow: Flow = Flow()
    not_before: float = 0
    """When its judge's rate limit ends."""
    budget_since: float = 0
    supervised_turn: tuple[float, str] = (0, "")
    """When the turn ended that was last looked at, and the head then."""
    built: bool = False
    """Its build phase has ended with a change."""
    rounds: int = 0
    feedback: str | None = None
    """What its author is to be told of the last check or landing."""
    merge_first: str | None = None
    """What to merge before its next phase: a commit, or "base" for the base as it is then."""
    conflicted: tuple[str, ...] = ()
    """Files that were handed to the agent with conflict markers."""
    judged: str | None = None
    """The head that the stage speaks of, once it is ready, approved or landed."""
    approval: Approval | None = None
    compared: tuple[str, str] | None = None
    """The (head, base) for which it was last asked whether the work has reached the base."""
    unlanded: str | None = None
    """The last head that was seen to hold work which the base lacked."""

    @property
    def borrowed(self) -> bool:
        """Its checkout is not Covey's to remove."""
        return self.in_place or self.adopted

    @property
    def changes(self) -> tuple[str, ...]:
        """What `{{CHANGE_ID}}` stands for in its gates."""
        return (self.spec.change,) if self.spec else ()

    @property
    def phase(self) -> Phase:
        return "fix" if self.headless and self.feedback is not None else self.flow.phase


class Removal(Record, frozen=True, kw_only=True):
    """All that `restore` needs."""

    id: str
    task: Task
    time: float
    head: str | None
    deletes_branch: bool = False
    checked_out: str | None = None
    """The branch that the worktree had out; None if it was detached."""
    snapshot: str | None = None
    trashed: bool = False
    """The worktree itself is still in the trash."""
    ignored: tuple[str, ...] = ()
    """What only the trash holds."""


class Run(Record, frozen=True, kw_only=True):
    """One job that ran for a task, so that `logs` finds its output."""

    job: str
    task: str
    """The task's id."""
    title: str
    started: float
    agent: str | None = None
    phase: str | None = None
    model: str | None = None
    usage: Usage = Usage()
    pane: bool = False
    """An interactive launch, whose output the terminal may have logged."""


def moved(task: Task, trigger: Trigger, reason: str | None = None) -> Task:
    """The task after `trigger`. An approval lasts only while the task is approved or landed."""
    stage = after(task.stage, trigger)
    return replace(
        task,
        stage=stage,
        waits_for_needs=False,
        reason=reason and printable(reason),
        approval=task.approval if stage in (Stage.APPROVED, Stage.LANDED) else None,
    )
