"""`covey import`: finding other tools' configs, and adding what they say to Covey's."""

from collections.abc import Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import Literal, NamedTuple

from covey.agents.catalog import builtin
from covey.app.context import Context
from covey.app.setup.config import REPOSITORY_CONFIG, user_config_path
from covey.app.setup.documents import Document
from covey.app.setup.editing import editing_config, read_document
from covey.app.specs.survey import checkout
from covey.core.config.reading import (
    MAX_CONFIG_BYTES,
    Layer,
    Raw,
    Setting,
    combine,
    merge,
    parse,
    settings,
)
from covey.core.errors import CoveyError, UsageError
from covey.core.importing.ledger import Carried, Keys, Surroundings, at
from covey.core.importing.translation import FOLDERS, Tool, nested, tool_of, translate
from covey.wire.imports import Imported, Mapped, Outcome, Unmapped

Scope = Literal["user", "repository"]


class Source(NamedTuple):
    tool: Tool
    file: Layer
    scope: Scope


class Change(NamedTuple):
    target: Path
    before: Raw
    additions: Raw
    below: list[Layer]


class Plan(NamedTuple):
    imports: list[Imported]
    changes: list[Change]


def other_configs(ctx: Context) -> list[Path]:
    """The user's, then the repository's."""
    return [*users_configs(ctx.env), *_repository_configs(ctx)]


def users_configs(env: Mapping[str, str]) -> list[Path]:
    usual = user_config_path(env).parent.parent
    mac = Path(env.get("HOME") or Path.home(), "Library", "Application Support")
    return [found for tool in ("git-paw", "graith") for found in _first(usual / tool, mac / tool)]


def read_source(env: Mapping[str, str], path: Path, tool: Tool | None, *, user: bool) -> Source:
    """The user's config needs no trust, so only a file known to be theirs goes there unasked."""
    with path.open("rb") as file:
        layer = parse(str(path), file.read(MAX_CONFIG_BYTES + 1))
    if path.parent.name in (".covey", "covey"):
        raise UsageError(f"{path} is one of Covey's own", "name the other tool's file")
    own = next((each for each in users_configs(env) if each.samefile(path)), None)
    tool = tool or FOLDERS.get((own or path).parent.name) or tool_of(layer)
    return Source(tool, layer, "user" if user or own else "repository")


def plan_import(env: Mapping[str, str], ctx: Context | None, sources: Sequence[Source]) -> Plan:
    """Nothing is written yet."""
    plan = Plan([], [])
    own = [each for each in sources if each.scope == "user"]
    user = _plan(plan, own, user_config_path(env), [], {}, has_remote=False)
    if theirs := [each for each in sources if each.scope == "repository"]:
        if ctx is None:
            raise UsageError(
                f"{theirs[0].file.origin} would go to a repository's config, and this is none",
                "go to your project, or import it into your own config with --user",
            )
        paw = [path for path in users_configs(env) if FOLDERS[path.parent.name] == "git-paw"]
        wanted = paw and any(each.tool == "git-paw" for each in theirs)
        inherited = read_source(env, paw[0], None, user=True).file.values if wanted else {}
        has_remote = bool(ctx.history.heads("refs/remotes/"))
        _plan(plan, theirs, _repository_target(ctx), [user], inherited, has_remote=has_remote)
    return plan


def write_import(env: Mapping[str, str], plan: Plan) -> None:
    for change in plan.changes:
        with editing_config(env, change.target, change.below) as document:
            if document.values != change.before:
                raise CoveyError(f"{change.target} has just been changed", "import again")
            _add(document, (), change.additions)


def _first(*folders: Path) -> list[Path]:
    return [file for folder in folders if (file := folder / "config.toml").is_file()][:1]


def _repository_configs(ctx: Context) -> list[Path]:
    try:
        root = checkout(ctx)
    except UsageError:  # A bare repository, whose base branch no worktree has out.
        return []
    return _first(root / ".git-paw") + _first(root / ".pulse", root / ".dia")


def _repository_target(ctx: Context) -> Path:
    try:
        root = checkout(ctx)
    except UsageError as error:
        cause = f"the settings of a bare repository are on {ctx.base}, which no worktree has out"
        raise UsageError(cause, error.remedy) from None
    target = root / REPOSITORY_CONFIG
    if not target.resolve().is_relative_to(root.resolve()):
        raise UsageError(f"{target} leads out of the repository", "replace the link with a file")
    return target


def _plan(
    plan: Plan,
    sources: Sequence[Source],
    target: Path,
    below: list[Layer],
    inherited: Raw,
    *,
    has_remote: bool,
) -> Layer:
    """Adds to `plan`, and returns the target as it would be."""
    before, own = read_document(target).values, builtin()
    layers = [own, *below, Layer(str(target), before)]
    combine(layers)
    lower: Raw = reduce(merge, (layer.values for layer in layers[:-1]))
    files: Raw = reduce(merge, (layer.values for layer in layers[1:]))
    around = Surroundings(own.values["agents"], files, inherited, has_remote, not below)
    found = [translate(each.tool, each.file.values, around, layers) for each in sources]
    rows: list[list[Mapped]] = [[] for _ in sources]
    now, additions = before, Raw()
    # What one file says outranks another tool's default.
    for spelled_out in (True, False):
        for translation, mapped in zip(found, rows, strict=True):
            rivals = _rival_agents(nested(translation.carried), now)
            for each in translation.carried:
                if bool(each.sources) == spelled_out:
                    row = _row(each, now, lower, own.values, rivals)
                    mapped.append(row)
                    if row.outcome == "added":
                        additions = merge(additions, nested([each]))
                        now = merge(now, nested([each]))
    for source, translation, mapped in zip(sources, found, rows, strict=True):
        plan.imports.append(
            Imported(
                tool=source.tool,
                source=source.file.origin,
                target=str(target),
                scope=source.scope,
                mapped=mapped,
                unmapped=[Unmapped(_key(each.source), each.reason) for each in translation.left],
                notes=translation.notes,
            )
        )
    if additions:
        plan.changes.append(Change(target, before, additions, below))
    return Layer(str(target), now)


def _rival_agents(new: Raw, old: Raw) -> dict[Keys, object]:
    """Those that run another program by now, which must not get this one's arguments."""
    rivals: dict[Keys, object] = {}
    for name, agent in new.get("agents", {}).items():
        own, key = at(old, ("agents", name)) or {}, "command" if "command" in agent else "extends"
        if key in agent and "command" in own and own.get(key) != agent[key]:
            rivals["agents", name] = own["command"]
    return rivals


def _row(
    each: Carried, now: Raw, lower: Raw, built_in: Raw, rivals: Mapping[Keys, object]
) -> Mapped:
    existing, note = at(now, each.target), each.note
    outcome: Outcome = "added"
    if each.target[:2] in rivals:
        outcome, note = "kept", f"your agent of that name runs {rivals[each.target[:2]]}"
    elif existing is not None:
        outcome = "same" if existing == each.value else "kept"
    elif not isinstance(at(now, each.target[:-1]), dict | None):
        outcome = "kept"
    elif at(built_in, each.target) == at(lower, each.target) == each.value:
        outcome = "same"  # Not written, so that it follows Covey's upgrades.
    return Mapped(
        keys=[_key(source) for source in each.sources],
        setting=_key(each.target),
        value=each.value,
        outcome=outcome,
        existing=existing,
        guarded=not all(setting.plain for setting in settings(Layer("", nested([each])))),
        note=note or None,
    )


def _key(path: Keys) -> str:
    return Setting(path, None, plain=True).key


def _add(document: Document, path: Keys, values: Raw) -> None:
    """Plain keys first, which could not follow a table."""
    for key, value in sorted(values.items(), key=lambda pair: isinstance(pair[1], dict)):
        if isinstance(value, dict) and document.get((*path, key)) is not None:
            _add(document, (*path, key), value)
        else:
            document.put((*path, key), value)
