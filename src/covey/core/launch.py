"""The arguments and the environment of a worker."""

import json
import re
from collections.abc import Collection, Mapping
from typing import BinaryIO, Literal

from msgspec import Struct
from msgspec.structs import replace

from covey.core.config.agent import OPTIONS, Agent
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


_GIT_VERBS = ("add", "commit", "diff", "log", "mv", "restore", "rm", "show", "status")
_SIMPLE_COMMAND = r"""(?:"[^"]*"|'[^']*'|>&|[^&|;\n])+"""

Opening = Literal["new", "resume", "fork"]


class Launch(Struct, frozen=True, kw_only=True):
    """The facts of one launch."""

    id: str
    task: Task
    agent: Agent
    env: dict[str, str]
    worktree: str
    main: str
    """The main checkout, or the folder of a bare repository."""
    git_dir: str
    """The one that all worktrees share."""
    scratch: str
    """A private folder of the task's, outside the repository."""
    username: str
    opening: Opening
    prompt: str | None
    instructions: str | None
    folders: tuple[str, ...]
    """Others that it may work in."""
    permissions: Permissions | None
    gate_commands: tuple[str, ...]
    pre_trust: bool
    """The user has trusted this repository, so the agent need not ask again."""
    sandboxed: bool

    @property
    def level(self) -> Permissions | None:
        """None leaves the agent in its own mode."""
        return self.permissions or ("auto" if self.task.headless else None)

    @property
    def unattended(self) -> bool:
        """Nobody can be asked, so it is allowed its edits and its `commands` in advance."""
        return self.task.headless and self.level == "auto"

    @property
    def commands(self) -> list[str]:
        """How each begins. Agents judge the parts of a compound command one by one."""
        parts = (
            p.strip() for gate in self.gate_commands for p in re.findall(_SIMPLE_COMMAND, gate)
        )
        return list(dict.fromkeys([*(f"git {verb}" for verb in _GIT_VERBS), *filter(None, parts)]))


class Extras(Struct, frozen=True, kw_only=True):
    """What a dialect adds to a launch."""

    wrapper: Args = ()
    """A command that prepares something, and then becomes the rest of its arguments."""
    args: Args = ()
    opening_args: Args | None = None
    """In the place of the agent's args, resume_args or fork_args."""
    last_args: Args = ()
    env: dict[str, str] = {}
    files: dict[str, str] = {}
    """For the worktree, by their paths in it."""
    scratch_files: dict[str, str] = {}
    prompt: str | None = None
    """In the place of the launch's."""
    pasted: bool = False
    """This time the CLI would ignore a prompt among its arguments."""
    instructed: bool = False
    """These deliver the instructions, whatever `prompt_injection` names."""


def decode_prompt(file: BinaryIO) -> str:
    data = file.read(MAX_PROMPT_BYTES + 1)
    if len(data) > MAX_PROMPT_BYTES:
        raise UsageError(f"{file.name} is larger than 1 MiB", "name the file in a shorter prompt")
    try:
        return re.sub("\r\n?", "\n", data.decode("utf-8-sig")).strip("\n")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{file.name} is not UTF-8 (line {line})", "save it as UTF-8") from None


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


def injected(launch: Launch, extras: Extras) -> tuple[Launch, Extras]:
    """With the instructions delivered by the agent's mechanism, unless that is its dialect's."""
    text, mechanism = launch.instructions, launch.agent.prompt_injection
    launch = replace(launch, prompt=extras.prompt or launch.prompt)
    if extras.pasted:
        launch = replace(launch, agent=replace(launch.agent, prompt_args=None))
    if mechanism == "cursor_rules" and launch.task.in_place:
        mechanism = "prompt"  # A rule file there would bind the person's own Cursor too.
    match mechanism if text and not extras.instructed else "none":
        case "append_system_prompt":
            extras = replace(extras, args=(*extras.args, "--append-system-prompt", str(text)))
        case "developer_instructions":
            setting = f"developer_instructions={as_toml(text)}"
            extras = replace(extras, args=(*extras.args, "-c", setting))
        case "cursor_rules":
            rule = f"---\ndescription: Covey\nalwaysApply: true\n---\n{text}\n"
            extras = replace(extras, files=extras.files | {".cursor/rules/covey.mdc": rule})
        case "prompt" if launch.prompt is not None and launch.opening != "resume":
            launch = replace(launch, prompt=f"{launch.prompt}\n\n{text}")
    return launch, extras


def as_toml(value: object) -> str:
    """On one line."""
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{as_toml(k)}={as_toml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(as_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def argv(launch: Launch, extras: Extras) -> Args:
    task, agent = launch.task, launch.agent
    values = {
        **dict.fromkeys(OPTIONS, ""),
        **task.options,
        "agent_session_id": task.conversation.id,
        "fork_source_agent_session_id": task.conversation.source or "",
        "session_id": task.id,
        "session_name": task.name,
        "username": launch.username,
        "worktree_path": launch.worktree,
        "prompt": launch.prompt or "",
    }

    def filled(templates: Args | None) -> list[str]:
        return [fill(template, values) for template in templates or ()]

    openings = {"new": agent.args, "resume": agent.resume_args, "fork": agent.fork_args}
    groups = (
        group
        for group in agent.option_args
        if (not group.when or values[group.when]) and group.headless in (None, task.headless)
    )
    takes_prompt = (
        launch.prompt is not None
        and not task.headless
        and prompt_in_argv(agent, launch.prompt, headless=False)
    )
    # Flags go before the opening, which may be a subcommand.
    return (
        *extras.wrapper,
        *agent.program,
        *filled(agent.headless_args if task.headless else None),
        *filled(agent.non_interactive_args),
        *(agent.permission_args.get(launch.level, ()) if launch.level else ()),
        *(arg for group in groups for arg in filled(group.args)),
        *(fill(arg, {"dir": folder}) for folder in launch.folders for arg in agent.add_dir_args),
        *extras.args,
        *(filled(openings[launch.opening]) if extras.opening_args is None else extras.opening_args),
        *filled(agent.prompt_args if takes_prompt else None),
        *extras.last_args,
    )


def inherited(env: Mapping[str, str], agent_markers: Collection[str] = ()) -> dict[str, str]:
    """`env` without what git, an agent or Covey set to describe the calling process."""
    return {
        name: value
        for name, value in env.items()
        if name not in GIT_MARKERS and name not in agent_markers and not name.startswith("COVEY_")
    }
