"""The arguments and the environment of a worker."""

from collections.abc import Collection, Mapping

from msgspec import Struct

from covey.core.config.agent import Agent
from covey.core.config.values import Args, Permissions
from covey.core.errors import UsageError
from covey.core.task import Task
from covey.core.templates import fill, variables

MAX_PROMPT_BYTES = 1 << 20
MAX_ARGUMENT_BYTES = 120_000
"""Linux takes 128 KiB in one argument."""

MARK = "COVEY_LAUNCH"
"""The variable by which the processes of one launch are found."""

GIT_MARKERS = frozenset(
    "GIT_" + name
    for name in (
        *("DIR", "WORK_TREE", "COMMON_DIR", "INDEX_FILE", "PREFIX", "IMPLICIT_WORK_TREE"),
        *("OBJECT_DIRECTORY", "ALTERNATE_OBJECT_DIRECTORIES", "GRAFT_FILE", "SHALLOW_FILE"),
        *("QUARANTINE_PATH", "NAMESPACE", "REFLOG_ACTION", "AUTHOR_DATE", "COMMITTER_DATE"),
    )
)
"""What git sets for its hooks and aliases. Inherited, it would aim git at the wrong checkout."""


class Launch(Struct, frozen=True, kw_only=True):
    """The facts of one launch."""

    task: Task
    agent: Agent
    worktree: str
    resume: bool
    prompt: str | None
    permissions: Permissions | None
    folders: tuple[str, ...] = ()
    """Others that it may work in."""
    gate_commands: tuple[str, ...] = ()


class Extras(Struct, frozen=True, kw_only=True):
    """What a dialect adds to a launch."""

    args: Args = ()
    env: dict[str, str] = {}


def check_prompt(prompt: str) -> None:
    if not prompt.strip():
        raise UsageError("the prompt is empty", "say what the agent should do")
    try:
        size = len(prompt.encode())
    except UnicodeEncodeError:
        raise UsageError("the prompt is not valid UTF-8", "check the terminal's locale") from None
    if "\0" in prompt:
        raise UsageError("the prompt holds a NUL byte", "save it as UTF-8 text")
    if size > MAX_PROMPT_BYTES:
        raise UsageError(
            "the prompt is larger than 1 MiB", "put the text in a file and name that in the prompt"
        )


def prompt_in_argv(agent: Agent, prompt: str, *, headless: bool) -> bool:
    """Otherwise it goes to stdin (headless) or is pasted (interactive)."""
    fits = len(prompt.encode()) <= MAX_ARGUMENT_BYTES
    named = "prompt" in variables((agent.headless_args if headless else agent.prompt_args) or ())
    if named and fits:
        return True
    if named and (headless or agent.ready_pattern is None):
        raise UsageError(
            f"{agent.program[0]} takes its prompt as an argument, which holds 120 kB at most",
            "put the text in a file and name that in the prompt",
        )
    if not headless and agent.ready_pattern is None:
        raise UsageError(
            f"Covey does not know how to give {agent.program[0]} a prompt",
            'set prompt_args = ["{prompt}"] for this agent, or a ready_pattern to have it pasted',
        )
    return False


def argv(launch: Launch, extras: Extras) -> Args:
    task, agent = launch.task, launch.agent
    values = {
        "agent_session_id": task.conversation.id,
        "session_id": task.id,
        "session_name": task.name,
        "worktree_path": launch.worktree,
        "prompt": launch.prompt or "",
    }

    def filled(templates: Args | None) -> list[str]:
        return [fill(template, values) for template in templates or ()]

    takes_prompt = (
        launch.prompt is not None
        and not task.headless
        and prompt_in_argv(agent, launch.prompt, headless=False)
    )
    return (
        *agent.program,
        *filled(agent.headless_args if task.headless else None),
        *(agent.permission_args.get(launch.permissions, ()) if launch.permissions else ()),
        *(fill(arg, {"dir": folder}) for folder in launch.folders for arg in agent.add_dir_args),
        *extras.args,
        *filled(agent.resume_args if launch.resume else agent.args),
        *filled(agent.prompt_args if takes_prompt else None),
    )


def inherited(env: Mapping[str, str], agent_markers: Collection[str] = ()) -> dict[str, str]:
    """`env` without what git, an agent or Covey set to describe the calling process."""
    return {
        name: value
        for name, value in env.items()
        if name not in GIT_MARKERS and name not in agent_markers and not name.startswith("COVEY_")
    }
