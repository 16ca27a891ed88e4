"""OpenCode."""

import hashlib
import json
import shlex
import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import closing

from covey.agents.failures import failure
from covey.agents.hooks.opencode import broker_settings, plugin_files
from covey.agents.reading import (
    Json,
    JsonLines,
    amount,
    at,
    decoded,
    home,
    items,
    mark,
    named,
    newest_first,
    subject,
    text,
    tokens,
)
from covey.core.config.reading import merge
from covey.core.errors import CoveyError, UsageError
from covey.core.launch import Extras, Launch
from covey.core.task import Task
from covey.core.transcript import Denied, Happening, Outcome, Said, Spent, UsedTool
from covey.core.usage import Usage

_CONFIG = "OPENCODE_CONFIG_CONTENT"
_REFUSED = ("rejected permission", "rule which prevents you")

_FIND = """
select id from session where parent_id is null and (id in (:id, :imported) or (
    directory = :worktree and exists (
        select 1 from part where session_id = session.id
        and json_extract(data, '$.type') = 'text' and instr(data, :mark)
    )
)) order by time_updated desc
"""


class Opencode(JsonLines):
    def extras(self, launch: Launch) -> Extras:
        task = launch.task
        # It believes $PWD over its working directory.
        env = {_CONFIG: json.dumps(_settings(launch)), "PWD": launch.worktree}
        files = {"instructions.md": launch.instructions or ""} | plugin_files(launch)
        if launch.opening == "resume":
            return Extras(env=env, scratch_files=files, pasted=True)
        if launch.opening == "new" and launch.prompt is not None:
            prompt = None if task.headless else f"{launch.prompt}\n\n{mark(task)}"
            return Extras(env=env, scratch_files=files, prompt=prompt)
        return Extras(
            wrapper=("/bin/sh", "-c", _import_script(launch), "sh"),
            opening_args=("--session", _imported(task)),
            env=env,
            scratch_files=files | {"session.json": _empty_session(launch)},
            pasted=True,
        )

    def conversation(self, task: Task, env: Mapping[str, str]) -> str | None:
        folder = home(env, "XDG_DATA_HOME", ".local/share") / "opencode"
        own = env.get("OPENCODE_DB")
        known = {"id": task.conversation.id, "imported": _imported(task)}
        values = known | {"worktree": task.worktree, "mark": mark(task)}
        for file in newest_first([folder / own] if own else folder.glob("opencode*.db")):
            try:
                with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as database:
                    if row := database.execute(_FIND, values).fetchone():
                        return named(str(row[0])).conversation or None
            except sqlite3.Error as error:
                if "no such table" not in str(error):  # Killed during its first start.
                    raise CoveyError(
                        f"OpenCode's conversations in {file} cannot be read: {error}",
                        "try again once `opencode session list` works",
                    ) from None
        return None

    def events(self, event: Json) -> Iterator[Happening]:
        part = event.get("part")
        match event.get("type"):
            case "step_start":
                yield named(text(event, "sessionID"))
            case "text":
                yield Said(text(part, "text"))
            case "tool_use":
                call = text(part, "tool"), subject(at(part, "state", "input"))
                refused = any(words in text(part, "state", "error") for words in _REFUSED)
                yield Denied(*call) if refused else UsedTool(*call)
            case "step_finish":
                counts = at(part, "tokens")
                taken = tokens(counts, "input") + tokens(at(counts, "cache"), "read", "write")
                given = tokens(counts, "output", "reasoning")
                yield Spent(Usage(taken, given, amount(part, "cost")))
            case "error":
                yield named(text(event, "sessionID"))
                yield _failure(event.get("error"))


def _failure(error: object) -> Outcome:
    detail = text(error, "data", "message") or text(error, "name")
    if at(error, "name") == "ProviderAuthError":
        return Outcome("logged-out", detail)
    return failure(detail, at(error, "data", "statusCode"))


def _settings(launch: Launch) -> Json:
    own = decoded(launch.env.get(_CONFIG) or "{}")
    if own is None:
        raise UsageError(
            f"{_CONFIG} is not a JSON object", "Covey adds to it, so make it plain JSON"
        )
    settings: Json = {"permission": rules} if (rules := _permissions(launch)) else {}
    if launch.instructions and launch.agent.prompt_injection == "dialect":
        settings["instructions"] = [
            *items(own, "instructions"),
            f"{launch.scratch}/instructions.md",
        ]
    return merge(merge(own, settings), broker_settings(launch, own))


def _permissions(launch: Launch) -> Json:
    """The last rule that matches counts. With nobody to ask, "ask" would end the turn."""
    rules: Json = {}
    if launch.unattended:
        allowed = {f"{command} *": "allow" for command in launch.commands}
        rules = {"bash": {"*": "deny"} | allowed, "external_directory": {"*": "deny"}}
        rules |= {"webfetch": "deny", "websearch": "deny"}
    elif launch.level in ("manual", "auto"):
        rules = {"bash": "ask"} | ({"edit": "ask"} if launch.level == "manual" else {})
    folders = {f"{folder}/*": "allow" for folder in launch.folders}
    return merge(rules, {"external_directory": folders}) if folders else rules


def _imported(task: Task) -> str:
    """The id of a conversation that Covey makes for it."""
    return "ses_" + hashlib.sha256(task.id.encode()).hexdigest()[:26]


def _import_script(launch: Launch) -> str:
    """Its own --fork would go on working in the source's folder. An import moves the copy here."""
    program, new = shlex.join(launch.agent.program), _imported(launch.task)
    file, steps = shlex.quote(f"{launch.scratch}/session.json"), []
    if launch.opening == "fork":
        old = str(launch.task.conversation.source)
        # Messages sort by the first twelve digits of their ids, which must not be taken.
        rename = rf's/"(msg|prt)_([0-9a-f]{{12}}).{{8}}/"\1_\2{new[-8:]}/g; s/{old}/{new}/g'
        steps += [f"{program} export --pure {shlex.quote(old)} >{file}.source"]
        steps += [f"sed -E {shlex.quote(rename)} {file}.source >{file}"]
    steps += [f"{program} import --pure {file} >&2"]
    # These exit while they hold its lock on installs, for which a plugin would wait a minute.
    apart = f"export XDG_STATE_HOME={shlex.quote(launch.scratch)}"
    return f'({apart}; {" && ".join(steps)}) </dev/null && exec "$@"'


def _empty_session(launch: Launch) -> str:
    now = int(time.time() * 1000)
    info = {
        "id": _imported(launch.task),
        "slug": launch.task.id,
        "title": launch.task.name,
        "directory": launch.worktree,
        "projectID": "global",
        "version": "",
        "time": {"created": now, "updated": now},
    }
    return json.dumps({"info": info, "messages": []})
