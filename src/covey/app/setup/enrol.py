"""`covey agent setup`: entries in an agent's own settings, on record so that they can be undone."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from covey.agents.setup import Entry, Wants, entries
from covey.app.context import Context
from covey.app.setup.agents import runnable_agent
from covey.app.setup.documents import Document
from covey.app.setup.editing import editing, read_document
from covey.app.setup.trust import is_trusted, require_trust
from covey.core.config.agent import Agent
from covey.core.errors import UsageError
from covey.store.database import Shelf


class Step(NamedTuple):
    entry: Entry
    left: str | None
    """Why it will not be touched."""


class _Added(Struct, frozen=True, kw_only=True):
    entry: Entry
    replaced: bool | None
    depth: int
    """How many of its keys were there before."""
    made: tuple[str, ...]
    """The file and its folder, where they were not."""


def plan_setup(ctx: Context, name: str) -> list[Step]:
    require_trust(ctx)
    agent = runnable_agent(ctx, name, headless=False)
    gates = tuple(command for _, command in ctx.config.gate_commands)
    wants = Wants(str(ctx.place.home), {**ctx.env, **agent.env}, gates)
    return [
        Step(entry, _barred(ctx, agent, entry) or _settled(_read(ctx, entry), entry))
        for entry in entries(agent.dialect, wants)
    ]


def set_up(ctx: Context, name: str, steps: Sequence[Step]) -> None:
    """Each file is read again, since its agent may have written it while the plan was shown."""
    shelf = _shelf(ctx)
    for file, group in groupby((s.entry for s in steps if not s.left), lambda entry: entry.file):
        if not os.path.isabs(file):
            ctx.worktrees.exclude([f"/{file}"])
        paths = (file, os.path.dirname(file))
        made = tuple(path for path in paths if not os.path.lexists(file_of(ctx, path)))
        added: list[Entry] = []
        try:
            with editing(ctx.env, file_of(ctx, file)) as document:
                for entry in group:
                    if _settled(document, entry):
                        continue
                    now, depth = document.get(entry.keys), document.depth(entry.keys)
                    replaced = None if entry.in_list else now
                    record = _Added(entry=entry, replaced=replaced, depth=depth, made=made)
                    shelf.put(_key(name, entry), record)
                    added.append(entry)
                    value = [*(now or ()), entry.value] if entry.in_list else entry.value
                    document.put(entry.keys, value)
        except Exception:  # Or an undo would take out what the user goes on to add by hand.
            for entry in added:
                shelf.delete(_key(name, entry))
            raise


def plan_undo(ctx: Context, name: str) -> list[Step]:
    """From the record alone, so it needs no trust, and works for an agent that is gone."""
    recorded = [record.entry for record in _shelf(ctx).all(f"{name}\n")]
    if not recorded and name not in ctx.config.agents:
        raise UsageError(f"there is no agent {name}", "`covey agent list` shows them")
    return [
        Step(entry, None if _holds(_read(ctx, entry), entry) else "it has changed since")
        for entry in recorded
    ]


def undo_setup(ctx: Context, name: str) -> None:
    shelf = _shelf(ctx)
    for record in reversed(shelf.all(f"{name}\n")):
        with editing(ctx.env, file_of(ctx, record.entry.file)) as document:
            if _holds(document, record.entry):
                _take_out(document, record)
        if document.text.strip() in ("", "{}"):
            for path, delete in zip(record.made, (os.unlink, os.rmdir), strict=False):
                with suppress(OSError):
                    delete(file_of(ctx, path))
        shelf.delete(_key(name, record.entry))


def file_of(ctx: Context, file: str) -> Path:
    return ctx.place.home / file


def _barred(ctx: Context, agent: Agent, entry: Entry) -> str | None:
    if entry.purpose == "trust" and not agent.pre_trust_workspace:
        return "pre_trust_workspace is off"
    if entry.purpose == "trust" and not is_trusted(ctx):
        return "run `covey trust` first"
    if not os.path.isabs(entry.file):
        if ctx.place.main is None:
            return "there is no main checkout"
        if any(ctx.history.read("HEAD", path) is not None for path in _up_to(ctx, entry.file)):
            return "git tracks this file"
    return None


def _up_to(ctx: Context, file: str) -> Iterator[str]:
    """The file, and any link on the way to it, by which a repository could aim the edit."""
    yield file
    yield from (str(each) for each in Path(file).parents if file_of(ctx, str(each)).is_symlink())


def _settled(document: Document, entry: Entry) -> str | None:
    if _holds(document, entry):
        return "it is there already"
    now = document.get(entry.keys)
    if now is None or now is entry.undecided or (entry.in_list and isinstance(now, list)):
        return None
    return f"you have it as {json.dumps(now, default=str)}"


def _holds(document: Document, entry: Entry) -> bool:
    now = document.get(entry.keys)
    return isinstance(now, list) and entry.value in now if entry.in_list else now == entry.value


def _take_out(document: Document, record: _Added) -> None:
    entry, keys = record.entry, record.entry.keys
    if entry.in_list:
        rest = list(document.get(keys))
        rest.remove(entry.value)
        document.put(keys, rest)
    else:
        document.put(keys, record.replaced)
    for size in range(len(keys), record.depth, -1):
        if document.get(keys[:size]) in ({}, []):
            document.put(keys[:size], None)


def _read(ctx: Context, entry: Entry) -> Document:
    return read_document(file_of(ctx, entry.file))


def _shelf(ctx: Context) -> Shelf[_Added]:
    return Shelf(ctx.store, "agent setup", _Added)


def _key(name: str, entry: Entry) -> str:
    return f"{name}\n{json.dumps([entry.file, entry.keys, entry.value])}"
